//! Skimming gives the same outline as a full parse.

use crate::base::RepoPath;
use crate::map::Source;
use crate::map::syntax::skim;

const CODE: &str = r#"
class A:
    def plain(self, a=(1,
  2)):
        r"""Doc's first.

def not_one(): pass
"""
        if a:  # it's so
            b = [
1, 'é\'']
# at the margin
            return b \
+ 1
            # trailing
    # about the next
    @wrapped
    async def outer(self):
        if self:
            class Inner:
                def deep(self): return 1
        return "no doc"

    def short(self): return 1
def last():
    return f"{x["k"]}"
"#;

#[test]
fn a_skimmed_file_has_the_outline_of_the_whole() {
    assert!(skim::python(CODE).unwrap().contains(&"_".repeat(80)));
    let broken =
        [CODE.replace("b = [", "b = [["), CODE.replace("    ", "\t"), CODE.replace('\n', "\r")];
    for text in [CODE.to_owned(), CODE.replace('\n', "\r\n")].into_iter().chain(broken) {
        let path = RepoPath::new("a.py").unwrap();
        let whole = Source::from_bytes(path.clone(), text.as_bytes());
        assert_eq!(Source::skim(path, text.as_bytes()).outline, whole.outline);
    }
}
