//! Commands that stretch one thing each, to any length.

/// Each shape's repeated part, and the command of about `length` bytes that it makes.
pub fn all(length: usize) -> impl Iterator<Item = (&'static str, String)> {
    // A start, a part that is repeated, a closing part that is repeated as often, and an end.
    let shapes = [
        ("", "ls -l && ", "", "ls"),
        ("", "cat a | ", "", "ls"),
        ("", "cd a; b=$PWD; ", "", ""),
        ("rm", " /opt/a", "", ""),
        ("kubectl delete", " -x a", "", ""),
        ("curl", " -d a b.c", "", ""),
        ("echo ", "a", "", ""),
        ("echo ", "$a", "", ""),
        ("echo ", "{a,b}", "", ""),
        ("cat > a <<EOF\n", "a $(b) c\n", "", "EOF"),
        ("", "cat <<E\na\nE\n", "", ""),
        ("cat <<E", " a", "", "\nE"),
        ("python -c '", "os.system(\"a b\"); print(", "", "'"),
        ("psql -c 'select 1", " + 1", "", "'"),
        ("psql -c 'select ", "(", ")", "'"),
        ("", "sudo ", "", "ls"),
        ("", "eval ", "", "ls"),
        ("", "$(", ")", ""),
        ("echo ", "${a:-", "}", ""),
        ("echo ", "$[", "]", ""),
        ("", "(", "", ""),
        ("", "(", ")", ""),
        ("", "{ ", "; }", ""),
        ("", "case a in a) ", " ;; esac", ""),
        ("", "for a in 1 2; do ", "; done", ""),
        ("[[ a", " && a", "", " ]]"),
        ("", "a \" ) ' ", "", ")"),
    ];
    shapes.into_iter().map(move |(start, open, close, end)| {
        let count = (length - start.len() - end.len()) / (open.len() + close.len());
        (open, [start, &open.repeat(count), &close.repeat(count), end].concat())
    })
}
