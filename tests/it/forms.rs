//! Forms send what a browser would.

use typed_spider::Form;
use typed_spider::prelude::*;

use crate::support::page;

fn body(request: &Request) -> String {
    String::from_utf8_lossy(request.body_bytes()).into()
}

const FORM: &str = "<form id=f method=POST action=/send#top>
    <input type=hidden name=token value='a b'><input name=user><input name=off disabled value=1><input value=nameless>
    <input type=checkbox name=keep checked><input type=checkbox name=tag value=x><input type=checkbox name=tag value=y checked>
    <input type=radio name=size value=s checked><input type=radio name=size value=m checked><input type=radio name=size value=l>
    <select name=land><option disabled>Pick<option value=de>Germany<option> New  Zealand </select>
    <select name=many multiple><option selected>1<option>2<option selected>3</select>
    <textarea name=note>\none\ntwo</textarea><input type=reset name=r><input name=other form=g>
    <button name=do value=save>Save</button><input type=submit value=Preview formaction=/preview formmethod=get>
    </form><input name=outside form=f value=o>";

#[test]
fn an_untouched_form_sends_its_defaults() {
    let request = page(FORM).form(css!("form")).unwrap().submit().unwrap();
    assert_eq!((request.method(), request.url().as_str()), ("POST", "https://shop.example/send"));
    assert_eq!(
        body(&request),
        "token=a+b&user=&keep=on&tag=y&size=m&land=de&many=1&many=3&note=one%0D%0Atwo&do=save&outside=o"
    );
}

#[test]
fn fields_are_filled_and_another_button_is_clicked() -> Result<()> {
    let page = page(FORM);
    let form = page
        .form(css!("input[name=user]"))?
        .set("user", "a&b")?
        .set("keep", false)?
        .set_all("tag", ["y", "x"])?;
    let form = form
        .set("size", "l")?
        .set("land", "New Zealand")?
        .set_all("many", [2])?
        .set_all("note", [""; 0])?;
    let request = form.add("js", 1).click("Preview")?;
    assert_eq!((request.method(), request.url().path()), ("GET", "/preview"));
    assert_eq!(
        request.url().query(),
        Some("token=a+b&user=a%26b&tag=x&tag=y&size=l&land=New+Zealand&many=2&outside=o&js=1")
    );
    Ok(())
}

#[test]
fn a_mistake_lists_what_the_form_has() {
    let page = page(FORM);
    let form = || page.form(css!("form")).unwrap();
    for (error, part) in [
        (
            form().set("usr", "x").unwrap_err(),
            r#"no field "usr"; it has "token", "user", "keep", "tag", "size""#,
        ),
        (form().set("land", "secret").unwrap_err(), r#"its choices are "de", "New Zealand""#),
        (form().set_all("size", ["s", "m"]).unwrap_err(), "or so many"),
        (form().click("Delete").unwrap_err(), r#"it has "do", "Preview""#),
        (page.form(css!("#login")).unwrap_err(), "`#login` finds no form"),
    ] {
        assert!(
            error.to_string().contains(part) && !error.to_string().contains("secret"),
            "{error}"
        );
    }
}

#[test]
fn a_form_in_a_table_keeps_its_fields() {
    let page = page(
        "<table><form action=/s><tr><td><input name=q value=1><input type=image name=go></form></table>",
    );
    assert_eq!(
        page.form(css!("form")).unwrap().submit().unwrap().url().query(),
        Some("q=1&go.x=0&go.y=0")
    );
}

#[test]
fn values_are_in_the_encoding_of_the_page() -> Result<()> {
    let page = Page::new(
        Url::parse("https://shop.example/?old")?,
        Some("text/html; charset=gbk"),
        "<form><input name=q>",
    );
    assert_eq!(
        page.form(css!("form"))?.set("q", "茶😀")?.submit()?.url().query(),
        Some("q=%B2%E8%26%23128512%3B")
    );
    Ok(())
}

#[test]
fn multipart_keeps_names_and_files_apart() -> Result<()> {
    let page = page(
        "<form method=post enctype=multipart/form-data><input name='a\"b' value=1><input type=file name=f>",
    );
    let request = page.form(css!("form"))?.file("f", "x\r\n.txt", "data")?.submit()?;
    let boundary = request.headers()["content-type"].to_str()?.rsplit('=').next().unwrap();
    let expected = "--B\r\nContent-Disposition: form-data; name=\"a%22b\"\r\n\r\n1\r\n--B\r\nContent-Disposition: form-data; \
        name=\"f\"; filename=\"x%0D%0A.txt\"\r\nContent-Type: application/octet-stream\r\n\r\ndata\r\n--B--\r\n";
    assert_eq!(body(&request).replace(boundary, "B"), expected);
    Ok(())
}

fn posted(controls: &str, send: fn(Form) -> Result<Request>) -> String {
    let page = page(&format!("<form method=post>{controls}"));
    let request = page.form(css!("form")).and_then(send);
    request.map_or_else(|error| error.to_string(), |request| body(&request))
}

#[test]
fn a_placeholder_sends_nothing() -> Result<()> {
    let page = page(
        "<form method=post><select name=a><option disabled selected value=''>Pick<option>A</select>\
         <button name=save value=1></button><button name=delete value=1></button>",
    );
    let request = page.form(css!("form"))?.submit()?;
    assert_eq!(
        (&*body(&request), request.headers()["origin"].to_str()?),
        ("save=1", "https://shop.example")
    );
    Ok(())
}

#[test]
fn a_disabled_button_is_never_pressed_nor_passed_over() {
    for first in [
        "<button disabled name=go value=prev>Back</button>",
        "<fieldset disabled><input type=submit name=go value=prev></fieldset>",
        "<input type=image disabled name=go alt=prev>",
    ] {
        let controls = format!("{first}<button name=go value=next></button>");
        assert!(posted(&controls, |form| form.submit()).contains("\"prev\" is disabled"));
        assert!(posted(&controls, |form| form.click("prev")).contains("\"prev\" is disabled"));
        assert_eq!(posted(&controls, |form| form.click("go")), "go=next");
    }
    let in_legend = "<fieldset disabled><legend><button name=go></button></legend><input name=a>";
    assert_eq!(posted(in_legend, |form| form.submit()), "go=");
    assert_eq!(posted("<input name=a><button disabled>Log in", |form| form.submit()), "a=");
}

#[test]
fn a_form_can_be_sent_without_a_button() {
    let controls =
        "<input type=hidden name=__EVENTTARGET><input type=submit name=find formaction=/f>";
    assert_eq!(posted(controls, |form| form.submit()), "__EVENTTARGET=&find=Submit");
    assert_eq!(posted(controls, |form| form.submit_without_button()), "__EVENTTARGET=");
    assert_eq!(posted(controls, |form| form.set_all("find", [""; 0])?.submit()), "__EVENTTARGET=");
    assert_eq!(
        posted(controls, |form| form.set("__EVENTTARGET", "p2")?.submit()),
        "__EVENTTARGET=p2"
    );
}

#[test]
fn controls_send_what_the_standard_says() {
    for (controls, expected) in [
        (
            "<datalist><input name=a></datalist><button commandfor=x name=b></button><input name=c>",
            "c=",
        ),
        ("<input name=a value='x\ny'><input type=email name=b value=' e '>", "a=xy&b=e"),
        ("<input type=number name=a value=1,5><input type=date name=b value=1.2.2026>", "a=&b="),
        (
            "<input type=range name=a><input type=range name=b min=1 max=8 step=2 value=99>",
            "a=50&b=7",
        ),
        (
            "<input type=color name=a><input type=color name=b value=#AABBCC>",
            "a=%23000000&b=%23aabbcc",
        ),
        ("<p dir=rtl><input name=a dirname=a.dir>", "a=&a.dir=rtl"),
        (
            "<input name=_charset_ value=x><input type=hidden name=_charset_>",
            "_charset_=x&_charset_=UTF-8",
        ),
        ("<input type=radio name=a checked><input type=radio name=a checked disabled>", ""),
        ("<select name=a><option selected>1<optgroup disabled><option selected>2</select>", ""),
    ] {
        assert_eq!(posted(controls, |form| form.submit()), expected, "{controls}");
    }
    assert!(posted("<button formmethod=dialog>", |form| form.submit()).contains("closes a dialog"));
}
