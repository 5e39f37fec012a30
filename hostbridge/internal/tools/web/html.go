package web

import (
	"html"
	"net/url"
	"strings"
	"unicode"

	"github.com/tdewolff/parse/v2"
	lexer "github.com/tdewolff/parse/v2/html"
)

// readable turns HTML into text with Markdown's headings, lists, links and code blocks.
func readable(source string, base *url.URL) string {
	tokens := lexer.NewLexer(parse.NewInputString(source))
	page := page{base: base}
	var tag, href string
	for {
		switch kind, data := tokens.Next(); kind {
		case lexer.ErrorToken:
			return strings.TrimSpace(page.out.String())
		case lexer.StartTagToken:
			tag, href = string(tokens.Text()), ""
		case lexer.AttributeToken:
			if string(tokens.AttrKey()) == "href" {
				href = html.UnescapeString(strings.Trim(string(tokens.AttrVal()), `"' `))
			}
		case lexer.StartTagCloseToken:
			page.open(tag, href)
		case lexer.StartTagVoidToken:
			page.open(tag, href)
			page.close(tag)
		case lexer.EndTagToken:
			page.close(strings.ToLower(string(tokens.Text())))
		case lexer.TextToken:
			page.text(html.UnescapeString(string(data)))
		}
	}
}

// page is the text so far. Breaks and marks wait for the next word, so empty elements leave nothing.
type page struct {
	base   *url.URL
	out    strings.Builder
	breaks int    // line breaks before the next word
	space  bool   // or else a space
	marker string // what starts the next word's line
	link   string // the target of the open link
	linked bool   // whether that link has any text
	pre    int
	// skipped is an open element whose content is not for reading, and depth how many of them are open.
	skipped string
	depth   int
}

func (p *page) open(tag, href string) {
	if p.depth > 0 {
		if tag == p.skipped {
			p.depth++
		}
		return
	}
	p.separate(tag)
	switch tag {
	case "script", "style", "template", "iframe", "select", "nav":
		p.skipped, p.depth = tag, 1
	case "h1", "h2", "h3", "h4", "h5", "h6":
		p.marker = strings.Repeat("#", int(tag[1]-'0')) + " "
	case "li":
		p.marker = "- "
	case "td", "th":
		p.space, p.marker = true, "| "
		p.word("")
	case "pre":
		if p.pre++; p.pre == 1 {
			p.word("```\n")
		}
	case "br":
		if p.pre > 0 {
			p.out.WriteByte('\n')
		}
	case "a":
		p.close("a")
		if target, err := p.base.Parse(href); err == nil && href != "" && href[0] != '#' && p.pre == 0 && strings.HasPrefix(target.Scheme, "http") {
			p.link = target.Redacted()
		}
	}
}

func (p *page) close(tag string) {
	switch {
	case p.depth > 0:
		if tag == p.skipped {
			p.depth--
		}
		return
	case tag == "a":
		if p.linked {
			p.out.WriteString("](" + p.link + ")")
		}
		p.link, p.linked = "", false
	case tag == "pre" && p.pre > 0:
		if p.pre--; p.pre == 0 {
			if !strings.HasSuffix(p.out.String(), "\n") {
				p.out.WriteByte('\n')
			}
			p.out.WriteString("```")
		}
	case tag == "li" || len(tag) == 2 && tag[0] == 'h':
		p.marker = ""
	}
	p.separate(tag)
}

func (p *page) separate(tag string) {
	if p.pre > 0 {
		return
	}
	switch tag {
	case "p", "h1", "h2", "h3", "h4", "h5", "h6", "pre", "title", "table", "blockquote", "section", "article", "main", "header", "footer", "hr":
		p.breaks = 2
	case "br", "div", "li", "ul", "ol", "dl", "dt", "dd", "tr", "form", "aside", "figure", "figcaption", "summary", "details":
		p.breaks = max(p.breaks, 1)
	}
}

func (p *page) text(text string) {
	if p.depth > 0 {
		return
	} else if p.pre > 0 {
		p.out.WriteString(text)
		return
	}
	p.space = p.space || strings.TrimLeftFunc(text, unicode.IsSpace) != text
	for word := range strings.FieldsSeq(text) {
		p.word(word)
		p.space = true
	}
	if text != "" {
		p.space = strings.TrimRightFunc(text, unicode.IsSpace) != text
	}
}

func (p *page) word(word string) {
	if p.breaks > 0 {
		p.out.WriteString("\n\n"[:p.breaks])
	} else if p.space && !strings.HasSuffix(p.out.String(), " ") {
		p.out.WriteByte(' ')
	}
	p.out.WriteString(p.marker)
	if p.link != "" && !p.linked {
		p.out.WriteByte('[')
		p.linked = true
	}
	p.out.WriteString(word)
	p.breaks, p.space, p.marker = 0, false, ""
}
