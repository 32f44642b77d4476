/** @returns {string | undefined} The binary in the package that npm has chosen for this platform. */
exports.findBinary = () => {
  const name = process.platform === "win32" ? "inner-os.exe" : "inner-os";
  // Windows on Arm runs the x64 build.
  const arch = process.platform === "win32" ? "x64" : process.arch;
  try {
    return require.resolve(`@inner-os/${process.platform}-${arch}/bin/${name}`);
  } catch {
    return undefined;
  }
};
