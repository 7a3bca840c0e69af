//! `--urls`: lists and spreadsheets' exports, in files and from pipes.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use crate::support::*;

/// Crawls a file in which `@` stands for the start of an item's URL. Gives what follows that in
/// each URL that was asked for.
fn crawl(name: &str, text: &str) -> (Ran, Vec<String>) {
    let site = Site::new(|_| titled("Tea"));
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), text.replace('@', &site.url("/item/"))).unwrap();
    let ran = run(&mut example("site", folder.path(), &format!("--urls {name} --delay 0")));
    (ran, sorted(site.log().iter().filter_map(|asked| asked.path.strip_prefix("/item/"))))
}

#[test]
fn a_spreadsheet_gives_its_column_of_urls() {
    for text in [
        "url\n@1\n@2\n",
        "URL,name,price\n@1,Sencha,4.35\n@2,Assam,3\n",
        "sep=;\r\nTeas, January;;\r\n;;\r\nLink;Name;Preis\r\n@1;Sencha;4,35\r\n;;\r\n@2;Assam;3\r\n",
        "Sencha\t@1\nAssam\t@2",
        "@1\tSencha\n@2",
        "@1,Green tea,4.35\n@2,Assam,3",
        "\"@1\",\"Sencha\"\n\"@2\",\"Assam\"",
        "#,name,page\n#1,\"Sencha,\n\"\"fine\"\"\",@1\n# later\n#2,Assam,@2\n#3,unlisted,\n",
        "image,url\n@no,@1\n,@2\nimage,url\n",
    ] {
        let (ran, asked) = crawl("urls.txt", text);
        assert_eq!(asked, ["1", "2"], "{text}\n{}", ran.err);
    }
    assert_eq!(crawl("urls.csv", "@1,Sencha,4.35").1, ["1"]);
}

#[test]
fn a_url_may_hold_commas_and_semicolons() {
    for (text, expected) in [
        ("@1;jsessionid=7", &["1;jsessionid=7"][..]),
        ("@?ids=1,2,3\n@?ids=4,5,6", &["?ids=1,2,3", "?ids=4,5,6"]),
        ("@Paris,_Texas", &["Paris,_Texas"]),
        ("@a,b\n@c\n@d;e", &["a,b", "c", "d;e"]),
        ("url\n@Smith,John", &["Smith,John"]),
        ("\"@Smith,John\"", &["Smith,John"]),
        ("url,name\n\"@a,b\",Sencha", &["a,b"]),
        ("url;name\n@a,b;Sencha", &["a,b"]),
    ] {
        let (ran, asked) = crawl("urls.txt", text);
        assert_eq!(asked, expected, "{text}\n{}", ran.err);
    }
}

#[test]
fn a_file_that_can_be_read_two_ways_is_refused() {
    for (text, message) in [
        ("@1,Sencha,4.35\n@2,Assam,3", "a header such as `url,name`"),
        ("@1;Sencha", "a header such as `url;name`"),
        ("@1\n@2,Assam", "line 2"),
        ("page,image\n@1,@2", "columns 1 and 2"),
        ("url,name\n@a,b,Sencha", "line 2: it has more cells than line 1"),
        ("url,name\n@1,\"Sencha\n@2,Assam\n@3,\"Mate\"", "line 2: a quote"),
        ("url,name\nshop.example/1,Sencha\n@2,Assam", "line 2"),
    ] {
        let (ran, asked) = crawl("urls.txt", text);
        ran.expect(2, message);
        assert_eq!(asked, [""; 0]);
    }
}

#[test]
fn a_pipe_is_crawled_as_it_is_written_and_a_bad_line_is_reported() {
    let site = Site::new(|asked| titled(&asked.path));
    let folder = tempfile::tempdir().unwrap();
    let mut command = example("site", folder.path(), "--urls - --delay 0 --strict");
    let mut child = start(command.stdin(Stdio::piped()));
    let mut input = child.stdin.take().unwrap();
    writeln!(input, "name,url\nSencha,{}", site.url("/item/1")).unwrap();
    wait_until(|| site.hits("/item/1") == 1);
    writeln!(input, "Assam,htp:/oops\nMate,{}", site.url("/item/2")).unwrap();
    drop(input);
    let ran = finish(child).expect(1, "line 3: \"htp:/oops\"");
    assert_eq!(column(&ran.out, "title"), ["/item/1", "/item/2"]);
}

#[cfg(unix)]
#[test]
fn a_crawl_can_end_while_its_pipe_is_open() {
    let site = Site::new(|asked| titled(&asked.path));
    let folder = tempfile::tempdir().unwrap();
    let fifo = folder.path().join("urls");
    assert!(std::process::Command::new("mkfifo").arg(&fifo).status().unwrap().success());
    let mut child = start(&mut example("site", folder.path(), "--urls urls --max-pages 1"));
    let mut input = fs::OpenOptions::new().write(true).open(&fifo).unwrap();
    writeln!(input, "{}", site.url("/item/1")).unwrap();
    let waited = std::cell::RefCell::new(&mut child);
    wait_until(|| waited.borrow_mut().try_wait().unwrap().is_some());
    assert_eq!(column(&finish(child).expect(0, "").out, "title"), ["/item/1"]);
}
