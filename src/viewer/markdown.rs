//! An agent's answer, from Markdown to HTML. The answer is a stranger's text, so its HTML stays text,
//! and a link or an image becomes its words followed by its address.

use maud::{Markup, PreEscaped, html};
use pulldown_cmark::{Event, Options, Parser, Tag};

use crate::base::text;

pub fn render(answer: &str) -> Markup {
    let answer = text::printable(answer);
    let escaped = |text: &str| html! { (text) }.into_string();
    let mut out = String::new();
    let mut endings = Vec::new();
    for event in Parser::new_ext(&answer, Options::ENABLE_TABLES) {
        match event {
            Event::Start(tag) => {
                let (start, end) = around(&tag);
                out += &start;
                endings.push(end);
            }
            Event::End(_) => out += &endings.pop().unwrap_or_default(),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                out += &escaped(&text)
            }
            Event::Code(text) => out += &html! { code { (text) } }.0,
            Event::SoftBreak | Event::HardBreak => out += "<br>",
            Event::Rule => out += "<hr>",
            _ => {}
        }
    }
    html! { div.answer { (PreEscaped(out)) } }
}

/// The HTML before and after the content of a tag.
fn around(tag: &Tag) -> (String, String) {
    let name = match tag {
        Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
            return (String::new(), html! { span.dim { " (" (dest_url) ")" } }.into_string());
        }
        Tag::List(Some(first)) => return (format!("<ol start=\"{first}\">"), "</ol>".into()),
        Tag::List(None) => "ul",
        Tag::Item => "li",
        Tag::Paragraph => "p",
        Tag::Heading { .. } => "h3",
        Tag::BlockQuote(_) => "blockquote",
        Tag::CodeBlock(_) | Tag::HtmlBlock => "pre",
        Tag::Table(_) => "table",
        Tag::TableHead | Tag::TableRow => "tr",
        Tag::TableCell => "td",
        Tag::Emphasis => "em",
        Tag::Strong => "strong",
        _ => "span",
    };
    (format!("<{name}>"), format!("</{name}>"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn html_links_and_images_stay_text() {
        let page = render("**a** <b> [c](<x:\"y>) ![d](e.png)\n`<f>`\n\n<script>g</script>");
        let expected = "<div class=\"answer\"><p><strong>a</strong> &lt;b&gt; \
            c<span class=\"dim\"> (x:&quot;y)</span> d<span class=\"dim\"> (e.png)</span><br>\
            <code>&lt;f&gt;</code></p><pre>&lt;script&gt;g&lt;/script&gt;</pre></div>";
        assert_eq!(page.into_string(), expected);
    }
}
