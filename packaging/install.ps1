# Installs inner-os from the archive for Windows: the one beside this script, or else the release's.
# INNER_OS_BIN chooses the folder, and INNER_OS_DOWNLOAD_URL where the release's files are.
$ErrorActionPreference = 'Stop'
$version = '@VERSION@'
$url = if ($env:INNER_OS_DOWNLOAD_URL) { $env:INNER_OS_DOWNLOAD_URL } else { '@URL@' }
$folder = if ($env:INNER_OS_BIN) { $env:INNER_OS_BIN } else { Join-Path $HOME '.local/bin' }
$name = "inner-os-x86_64-pc-windows-msvc-v$version"

$scratch = Join-Path ([IO.Path]::GetTempPath()) ([Guid]::NewGuid())
New-Item -ItemType Directory $scratch | Out-Null
try {
    foreach ($file in "$name.zip", "$name.zip.sha256") {
        if ($PSScriptRoot -and (Test-Path -LiteralPath (Join-Path $PSScriptRoot $file))) {
            Copy-Item -LiteralPath (Join-Path $PSScriptRoot $file) $scratch
        } elseif ($url) {
            Invoke-WebRequest -UseBasicParsing "$url/$file" -OutFile (Join-Path $scratch $file)
        } else {
            throw "$file is not beside this script"
        }
    }
    $archive = Join-Path $scratch "$name.zip"
    $expected = (Get-Content -LiteralPath "$archive.sha256").Split(' ')[0]
    if ((Get-FileHash -LiteralPath $archive).Hash -ne $expected) { throw "$name.zip is damaged: its checksum differs" }
    Expand-Archive -LiteralPath $archive -DestinationPath $scratch

    # A hook may be running the old program, which can then be renamed but not replaced.
    [IO.Directory]::CreateDirectory($folder) | Out-Null
    $program = Join-Path $folder 'inner-os.exe'
    $old = Join-Path $folder 'inner-os.old.exe'
    if (Test-Path -LiteralPath $program) { Move-Item -Force -LiteralPath $program $old }
    [IO.File]::Copy((Join-Path $scratch "$name/inner-os.exe"), $program)
    Remove-Item -LiteralPath $old -ErrorAction SilentlyContinue
} finally {
    Remove-Item -Recurse -Force -LiteralPath $scratch
}

"inner-os $version is in $folder. Next: inner-os install --all"
if (($env:PATH -split [IO.Path]::PathSeparator) -notcontains $folder) {
    'That folder is not on your PATH. Add it, or give the whole path.'
}
