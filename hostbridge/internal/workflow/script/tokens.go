package script

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"
)

type token struct {
	kind   js.TokenType
	text   string
	offset int
	// depth counts the brackets around the token. A bracket is outside itself.
	depth int
}

// tokens is a script less its comments and white space. QuickJS judges the
// syntax; this serves only to find a few forms without running them.
type tokens struct {
	tokens []token
	// complete is false if a lexical error cut the list short.
	complete bool
}

func tokenize(source string) *tokens {
	input := parse.NewInputString(withoutShebang(source))
	lexer := js.NewLexer(input)
	code := &tokens{}
	var openers []int // the index of each open bracket
	regexpMayFollow := true
	for {
		kind, data := lexer.Next()
		if regexpMayFollow && (kind == js.DivToken || kind == js.DivEqToken) {
			kind, data = lexer.RegExp()
		}
		switch kind {
		case js.ErrorToken:
			code.complete = errors.Is(lexer.Err(), io.EOF)
			return code
		case js.WhitespaceToken, js.LineTerminatorToken, js.CommentToken, js.CommentLineTerminatorToken:
			continue
		}
		index, end := len(code.tokens), input.Offset()
		regexpMayFollow = !endsValue(kind) && !code.isProperty(index)
		if last := len(openers) - 1; last >= 0 && closes(kind) {
			if kind == js.CloseParenToken {
				regexpMayFollow = slices.Contains([]string{"if", "while", "for"}, code.at(openers[last]-1).text)
			}
			openers = openers[:last]
		}
		code.tokens = append(code.tokens, token{kind: kind, text: source[end-len(data) : end], offset: end - len(data), depth: len(openers)})
		if opens(kind) {
			openers = append(openers, index)
		}
	}
}

// withoutShebang turns a first line that begins with #! into a comment of the same length.
func withoutShebang(source string) string {
	if rest, ok := strings.CutPrefix(source, "#!"); ok {
		return "//" + rest
	}
	return source
}

func opens(kind js.TokenType) bool {
	return kind == js.OpenBraceToken || kind == js.OpenParenToken || kind == js.OpenBracketToken || kind == js.TemplateStartToken
}

func closes(kind js.TokenType) bool {
	return kind == js.CloseBraceToken || kind == js.CloseParenToken || kind == js.CloseBracketToken || kind == js.TemplateEndToken
}

// endsValue says whether a slash after such a token divides.
func endsValue(kind js.TokenType) bool {
	switch kind {
	case js.StringToken, js.TemplateToken, js.TemplateEndToken, js.RegExpToken, js.CloseParenToken, js.CloseBracketToken,
		js.IncrToken, js.DecrToken, js.ThisToken, js.TrueToken, js.FalseToken, js.NullToken, js.PrivateIdentifierToken:
		return true
	}
	return js.IsNumeric(kind) || js.IsIdentifier(kind)
}

// at returns the token at an index, or an empty one outside the list.
func (c *tokens) at(i int) token {
	if i < 0 || i >= len(c.tokens) {
		return token{}
	}
	return c.tokens[i]
}

// isProperty says whether the token at i follows a dot.
func (c *tokens) isProperty(i int) bool {
	before := c.at(i - 1).kind
	return before == js.DotToken || before == js.OptChainToken
}

// match says whether the tokens from i on spell the words, and not as a property.
func (c *tokens) match(i int, words ...string) bool {
	for n, word := range words {
		if c.at(i+n).text != word {
			return false
		}
	}
	return !c.isProperty(i)
}

// find returns the first index at which the words match, or -1.
func (c *tokens) find(words ...string) int {
	for i := range c.tokens {
		if c.match(i, words...) {
			return i
		}
	}
	return -1
}

// closer returns the index of the bracket that closes the one at i.
func (c *tokens) closer(i int) int {
	end := i + 1
	for end < len(c.tokens)-1 && c.tokens[end].depth > c.tokens[i].depth {
		end++
	}
	return end
}
