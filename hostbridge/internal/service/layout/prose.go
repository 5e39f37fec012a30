package layout

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// deepestProse bounds the nesting of quotes, lists and emphasis.
const deepestProse = 32

const mostAsterisks, mostEscapedPipes = 10_000, 2000

// markdown is CommonMark with GitHub's tables. It has no parser for HTML, links or images, so those stay as they were typed.
var markdown = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(
			util.Prioritized(parser.NewSetextHeadingParser(), 100), util.Prioritized(parser.NewThematicBreakParser(), 200),
			util.Prioritized(parser.NewListParser(), 300), util.Prioritized(parser.NewListItemParser(), 400),
			util.Prioritized(parser.NewCodeBlockParser(), 500), util.Prioritized(parser.NewATXHeadingParser(), 600),
			util.Prioritized(parser.NewFencedCodeBlockParser(), 700), util.Prioritized(spacedQuote{parser.NewBlockquoteParser()}, 800),
			util.Prioritized(parser.NewParagraphParser(), 1000)),
		parser.WithInlineParsers(util.Prioritized(parser.NewCodeSpanParser(), 100), util.Prioritized(wordEmphasis{parser.NewEmphasisParser()}, 500)),
		parser.WithParagraphTransformers(util.Prioritized(extension.NewTableParagraphTransformer(), 200)),
		parser.WithASTTransformers(util.Prioritized(extension.NewTableASTTransformer(), 0)))
})

// spacedQuote wants a space after the mark that opens a quote, so that ">= 5" and ">>> f()" keep theirs.
type spacedQuote struct{ parser.BlockParser }

func (q spacedQuote) Open(parent ast.Node, reader text.Reader, context parser.Context) (ast.Node, parser.State) {
	line, _ := reader.PeekLine()
	if _, rest, _ := bytes.Cut(line, []byte(">")); len(rest) > 0 && !util.IsSpace(rest[0]) {
		return nil, parser.NoChildren
	}
	return q.BlockParser.Open(parent, reader, context)
}

// wordEmphasis takes only asterisks around whole words for emphasis, since models leave names such as
// __init__.py, a**b and src/**/*.go bare in their prose.
type wordEmphasis struct{ parser.InlineParser }

func (wordEmphasis) Trigger() []byte { return []byte{'*'} }

func (w wordEmphasis) Parse(parent ast.Node, block text.Reader, context parser.Context) ast.Node {
	before, after := block.PrecendingCharacter(), ' '
	node := w.InlineParser.Parse(parent, block, context)
	if line, _ := block.PeekLine(); len(line) > 0 {
		after, _ = utf8.DecodeRune(line)
	}
	// Scripts that are written without spaces have no edges to their words.
	isEdge := func(r rune) bool {
		return unicode.IsSpace(r) || r > unicode.MaxLatin1 || strings.ContainsRune(`"'()[]|,.:;!?-`, r)
	}
	if run, ok := node.(*parser.Delimiter); ok {
		run.CanOpen = run.CanOpen && isEdge(before) && before != '.' && !strings.ContainsRune("/.,)_", after)
		run.CanClose = run.CanClose && isEdge(after) && !strings.ContainsRune("/(_", before)
	}
	return node
}

// signs are what a text shows of its nature.
type signs struct {
	// structure is a heading, a list, a table or a fence, and marks are emphasis or code within a line.
	structure, marks bool
	// code is what Markdown would alter or hide: a diff's markers, indentation, or a comment that looks like a heading.
	code bool
}

type reader struct {
	source []byte
	signs
	// numberDigits counts those of the items' numbers, which are in no node's text.
	numberDigits int
}

func parse(written string) (Node, signs) {
	r := &reader{source: []byte(strings.ReplaceAll(written, "\r\n", "\n"))}
	if r.isTooCostly() {
		return Node{}, signs{code: true}
	}
	prose := r.node(markdown().Parse(text.NewReader(r.source)), 0)
	// Markdown drops some text, such as a table's spare cells.
	r.code = r.code || lettersIn(prose)+r.numberDigits != letters(written)
	return prose, r.signs
}

func lettersIn(node Node) int {
	count := letters(node.Text) + letters(node.Language)
	for _, child := range node.Children {
		count += lettersIn(child)
	}
	return count
}

// letters counts digits too.
func letters(text string) (count int) {
	for _, r := range text {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			count++
		}
	}
	return count
}

// isTooCostly spares the parser what would take it quadratic time or memory: deep nesting, unmatched emphasis, escaped
// pipes, and the empty cells with which it fills a wide table's short rows.
func (r *reader) isTooCostly() bool {
	lines, widest := 0, 0
	for line := range bytes.Lines(r.source) {
		opening := line[:len(line)-len(bytes.TrimLeft(line, ">-+*.) \t0123456789"))]
		if bytes.Count(opening, []byte(">"))+len(bytes.Fields(opening)) > deepestProse {
			return true
		}
		lines, widest = lines+1, max(widest, bytes.Count(line, []byte("|")))
	}
	return lines*widest > mostValues || bytes.Count(r.source, []byte("*")) > mostAsterisks || bytes.Count(r.source, []byte(`\|`)) > mostEscapedPipes
}

func (r *reader) children(parent ast.Node, depth int) (nodes []Node) {
	if depth > deepestProse {
		r.code = true
		return nil
	}
	var plain strings.Builder
	flush := func() {
		if plain.Len() > 0 {
			nodes = append(nodes, Node{Kind: Plain, Text: plain.String()})
			plain.Reset()
		}
	}
	for child := parent.FirstChild(); child != nil; child = child.NextSibling() {
		if piece, ok := child.(*ast.Text); ok {
			// Backslashes stay, since a model is likelier to mean a pattern or a path than an escape.
			if plain.Write(piece.Value(r.source)); piece.HardLineBreak() && r.source[piece.Segment.Stop] == '\\' {
				plain.WriteByte('\\')
			}
			if piece.SoftLineBreak() || piece.HardLineBreak() {
				plain.WriteByte('\n')
			}
			continue
		}
		flush()
		nodes = append(nodes, r.node(child, depth+1))
	}
	flush()
	return nodes
}

func (r *reader) node(parsed ast.Node, depth int) Node {
	node := Node{Kind: Paragraph}
	switch parsed := parsed.(type) {
	case *ast.Document:
		node.Kind = Prose
	case *ast.Paragraph:
		r.code = r.code || depth == 1 && r.looksLikeCode(parsed)
	case *ast.Heading:
		node.Kind, node.Level = Heading, parsed.Level
		next := parsed.NextSibling()
		isComment := parsed.Level == 1 && (next == nil || next.Kind() == ast.KindParagraph && !next.HasBlankPreviousLines())
		r.structure = r.structure || !isComment
	case *ast.Blockquote:
		node.Kind = Quote
	case *ast.ThematicBreak:
		node.Kind = Rule
	case *ast.List:
		if node.Kind = Bullets; parsed.IsOrdered() {
			node.Kind, node.Level = Numbers, parsed.Start
			r.readNumbers(parsed)
		}
		r.code = r.code || parsed.Marker == '+' || depth == 1 && !r.structure && !r.marks && r.isIndented(parsed)
		r.structure = r.structure || parsed.ChildCount() > 1
	case *ast.ListItem:
		node.Kind = Item
	case *gfm.Table:
		node.Kind, r.structure = Table, true
	case *gfm.TableHeader, *gfm.TableRow:
		node.Kind = Row
	case *gfm.TableCell:
		node.Kind = Cell
	case *ast.Emphasis:
		return r.emphasis(parsed, depth)
	case *ast.CodeSpan:
		var code []byte
		for child := parsed.FirstChild(); child != nil; child = child.NextSibling() {
			code = append(code, child.(*ast.Text).Value(r.source)...)
		}
		r.marks = true
		return Node{Kind: Code, Text: strings.ReplaceAll(string(code), "\n", " ")}
	case *ast.FencedCodeBlock:
		r.structure = true
		return Node{Kind: Block, Text: r.lines(parsed), Language: string(parsed.Language(r.source))}
	case *ast.CodeBlock:
		r.code = r.code || !r.structure
		return Node{Kind: Block, Text: r.lines(parsed)}
	}
	node.Children = r.children(parsed, depth)
	if node.Kind == Cell {
		unescapePipes(node.Children)
	}
	return node
}

// emphasis keeps its asterisks wherever they may be code's, as in *test*, "*ptr is a char*" and "**argv is a char**".
func (r *reader) emphasis(parsed *ast.Emphasis, depth int) Node {
	node := Node{Kind: Emphasis, Children: r.children(parsed, depth)}
	if parsed.Level > 1 {
		node.Kind = Strong
	}
	if isOnlyMarkup(node) {
		r.marks = true
		return node
	}
	asterisks := Node{Kind: Plain, Text: strings.Repeat("*", parsed.Level)}
	node.Children = slices.Concat([]Node{asterisks}, node.Children, []Node{asterisks})
	return node
}

// isOnlyMarkup says whether a pair of asterisks cannot be an operator before one name and a part of another's type, or a pattern's.
func isOnlyMarkup(node Node) bool {
	if len(node.Children) == 0 {
		return false
	}
	first, last := node.Children[0], node.Children[len(node.Children)-1]
	if node.Kind == Emphasis {
		return len(node.Children) == 1 && first.Kind == Strong && isOnlyMarkup(first)
	}
	if first.Kind == Code || last.Kind == Code {
		return true
	}
	if first.Kind != Plain || last.Kind != Plain {
		return false
	}
	opening, _ := utf8.DecodeRuneInString(first.Text)
	isOneWord := len(node.Children) == 1 && !strings.ContainsAny(first.Text, " \t\n,;")
	word := last.Text[strings.LastIndexAny(last.Text, " \t\n,;(")+1:]
	initial, _ := utf8.DecodeRuneInString(word)
	isType := slices.Contains(strings.Fields("bool byte char double float int long short string void"), word) || strings.HasSuffix(word, "_t") || strings.HasSuffix(word, "*") ||
		unicode.IsLower(opening) && unicode.IsUpper(initial) && !strings.ContainsAny(word, ".:!?")
	return isOneWord || !isType
}

func unescapePipes(nodes []Node) {
	for i, node := range nodes {
		if unescapePipes(node.Children); node.Kind == Plain {
			nodes[i].Text = strings.ReplaceAll(node.Text, `\|`, "|")
		}
	}
}

// readNumbers takes a list for data if showing it would give an item another number. To number every item 1 is Markdown's own habit.
func (r *reader) readNumbers(list *ast.List) {
	next := list.Start
	for item := list.FirstChild(); item != nil; item, next = item.NextSibling(), next+1 {
		line := r.source[r.start(item):]
		digits := line[:len(line)-len(bytes.TrimLeft(line, "0123456789"))]
		number, _ := strconv.Atoi(string(digits))
		r.numberDigits += len(digits)
		r.code = r.code || number != next && (number != 1 || list.Start != 1)
	}
}

func (r *reader) lines(block ast.Node) string {
	return strings.TrimSuffix(string(block.Lines().Value(r.source)), "\n")
}

// start is where a block's marker is. The parser puts one that follows a tab up to three bytes too far.
func (r *reader) start(block ast.Node) int {
	at := min(max(block.Pos(), 0), len(r.source))
	near := max(at-4, 0)
	if tab := bytes.LastIndexAny(r.source[near:at], "\t\n"); tab >= 0 && r.source[near+tab] == '\t' {
		return at - len(bytes.TrimLeft(r.source[near+tab+1:at], " "))
	}
	return at
}

func (r *reader) isIndented(block ast.Node) bool {
	return r.source[bytes.LastIndexByte(r.source[:r.start(block)], '\n')+1] == ' '
}

// looksLikeCode says whether a paragraph has a line of a diff, or an indented one.
func (r *reader) looksLikeCode(paragraph ast.Node) bool {
	for _, segment := range paragraph.Lines().Sliced(0, paragraph.Lines().Len()) {
		line := r.source[bytes.LastIndexByte(r.source[:segment.Start], '\n')+1:]
		for _, start := range []string{"  ", "\t", "@@ ", "+++ ", "diff --git "} {
			if bytes.HasPrefix(line, []byte(start)) {
				return true
			}
		}
	}
	return false
}
