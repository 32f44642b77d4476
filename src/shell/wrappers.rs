//! Programs that only run another, such as `timeout 60` or `uv run`, and the flags that take a
//! value.

use super::programs::{Program, plain_name};
use crate::model::action::Flow;
use crate::model::runner::{FlagRole, Runner};
use crate::util::sh::syntax::Word;
use crate::util::text::lists;

pub struct Wrapper {
    programs: &'static str,
    /// The words that follow the program, with any flags between them.
    verbs: &'static str,
    /// How many words of its own come before the command, such as a container's name.
    operands: usize,
    /// A line in which this wrapper runs `pytest -q`.
    #[cfg_attr(not(test), expect(dead_code, reason = "only the test reads a sample"))]
    pub sample: &'static str,
}

const fn wrapper(
    programs: &'static str,
    verbs: &'static str,
    operands: usize,
    sample: &'static str,
) -> Wrapper {
    Wrapper { programs, verbs, operands, sample }
}

#[rustfmt::skip]
pub const WRAPPERS: &[Wrapper] = &[
    wrapper("if then else elif do while until ! {", "", 0, "if pytest -q; then :; fi"),
    wrapper("sudo env time nice nohup setsid command exec stdbuf xargs xvfb-run caffeinate", "", 0,
        "sudo -u ci env -u DEBUG A=1 nice -n 5 pytest -q"),
    wrapper("doas ionice builtin busybox chronic unbuffer corepack", "", 0, "chronic pytest -q"),
    wrapper("flock", "", 1, "flock /tmp/lock pytest -q"),
    wrapper("timeout gtimeout", "", 1, "timeout -k 5 60 pytest -q"),
    wrapper("rtk", "proxy", 0, "rtk proxy pytest -q"),
    wrapper("npx bunx pnpx uvx rtk cross-env dotenv c8 nyc fvm", "", 0,
        "uvx --from pytest pytest -q"),
    wrapper("uv poetry pipenv pipx conda mamba micromamba pixi rye coverage doppler op devbox",
        "run", 0, "uv run --extra dev pytest -q"),
    wrapper("uv", "tool run", 0, "uv tool run pytest -q"),
    wrapper("npm pnpm yarn bundle mise asdf pyenv rbenv", "exec", 0, "mise exec -- pytest -q"),
    wrapper("bun mise", "x", 0, "mise x -- pytest -q"),
    wrapper("pnpm yarn", "dlx", 0, "pnpm dlx pytest -q"),
    wrapper("direnv kubectl docker podman docker-compose", "exec", 1,
        "docker exec -it web pytest -q"),
    wrapper("docker podman docker-compose rustup", "run", 1,
        "docker run --rm -v .:/a img pytest -q"),
    wrapper("docker podman", "compose exec", 1, "docker compose -f a.yml exec -T web pytest -q"),
    wrapper("docker podman", "compose run", 1, "docker compose run --rm -e A=1 web pytest -q"),
    wrapper("inner-os", "run", 0, "inner-os run -- pytest -q"),
    wrapper("volta", "run", 0, "volta run pytest -q"),
    wrapper("nvm", "exec", 1, "nvm exec 22 pytest -q"),
    wrapper("nix", "develop", 0, "nix develop -c pytest -q"),
    wrapper("cmd", "/c", 0, "cmd /c pytest -q"),
];

/// The flags by which wrappers and package managers are told where to run.
const FOLDER_FLAGS: &str = "-C --prefix --cwd --dir --directory --project-dir --manifest-path";

/// For each family of programs, the flags before its command that take a value. A runner's are in
/// its own file.
#[rustfmt::skip]
const FLAGS_WITH_VALUE: &[(&str, &str)] = &[
    ("git", "-C -c --git-dir --work-tree"),
    ("sudo doas env", "-u -g -C"),
    ("ionice", "-c -n"),
    ("timeout gtimeout nice", "-k -s -n"),
    ("xargs", "-n -I -P -L -d"),
    ("xvfb-run dotenv", "-s -n -e"),
    ("python", "-W -X -c"),
    ("uv uvx poetry pdm pipx pixi conda mamba micromamba coverage",
        "--with --extra --group --project --directory --python --package --from --env-file \
         --source -p -n -e -C --name --prefix --environment"),
    ("npx bunx", "--prefix --workspace -w -p --package"),
    ("docker podman docker-compose kubectl",
        "-f -p -e -v -w -u -n -c --file --env --env-file --volume --workdir --user --name \
         --network --platform --profile --entrypoint --mount"),
];

impl Wrapper {
    /// The words of the command that it runs, if this is the wrapper.
    pub fn unwrap<'a>(&self, program: &str, mut args: &'a [Word]) -> Option<&'a [Word]> {
        if !lists(self.programs, program) {
            return None;
        }
        for verb in self.verbs.split_ascii_whitespace() {
            let (first, rest) = skip_flags(program, args).split_first()?;
            if !first.eq_ignore_ascii_case(verb) {
                return None;
            }
            args = rest;
        }
        let command = skip_flags(program, args).get(self.operands..).unwrap_or_default();
        Some(skip_flags("", command))
    }
}

pub fn takes_value(program: &str, flag: &str) -> bool {
    let mut roles = Runner::of_program(program).filter_map(|runner| runner.role_of(flag));
    let mut rows = FLAGS_WITH_VALUE.iter();
    roles.any(FlagRole::takes_value)
        || rows.any(|(programs, flags)| lists(programs, program) && lists(flags, flag))
}

/// The folder that a flag among these words names.
pub fn folder(words: &[Word]) -> Option<&str> {
    let joined = words.iter().filter_map(|word| word.split_once('='));
    let spaced = words.windows(2).map(|pair| (pair[0].as_str(), pair[1].as_str()));
    let (_, path) = spaced.chain(joined).find(|(flag, _)| lists(FOLDER_FLAGS, flag))?;
    Some(path.trim_end_matches("Cargo.toml"))
}

pub fn enters_a_container(words: &[Word]) -> bool {
    words.iter().any(|word| lists("docker podman docker-compose kubectl", word))
}

/// Takes in what the wrappers among a command's words do to its run.
pub fn follow(flow: &mut Flow, words: &[Word]) {
    let wrapping = &words[..words.len().saturating_sub(Program::of_words(words).args.len() + 1)];
    let has = |wanted: &str| wrapping.iter().any(|word| lists(wanted, plain_name(word)));
    flow.background |= (has("setsid") && has("-f --fork"))
        || (has("docker podman docker-compose") && has("-d --detach -dit -itd -dt -td"));
    flow.may_be_cut_off |= has("timeout gtimeout");
    flow.may_not_run |= has("xargs");
}

pub fn skip_flags<'a>(program: &str, mut args: &'a [Word]) -> &'a [Word] {
    while let [flag, rest @ ..] = args
        && flag.starts_with(['-', '+'])
    {
        // The number after `make -j` is optional.
        let lacks_number = flag == "-j"
            && !rest.first().is_some_and(|next| next.starts_with(|c: char| c.is_ascii_digit()));
        let has_value = takes_value(program, flag) && !lacks_number;
        args = if has_value { rest.get(1..).unwrap_or_default() } else { rest };
    }
    args
}
