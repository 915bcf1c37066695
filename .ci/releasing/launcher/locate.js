// Finds the program in the package for this platform.

/** @returns {string | undefined} */
exports.locate = () => {
  const { name } = require("./package.json");
  const program = process.platform === "win32" ? "aictx.exe" : "aictx";
  try {
    return require.resolve(`${name}-${process.platform}-${process.arch}/bin/${program}`);
  } catch {
    return undefined;
  }
};
