package script

import "github.com/tdewolff/parse/v2/js"

// exportsExecute says whether a script has ODW-JS's form: it exports a function named execute,
// or it declares one and does nothing that only our form does.
func exportsExecute(code *tokens) bool {
	var declared, ours bool
	for i, t := range code.tokens {
		switch {
		case t.depth > 0:
		case code.match(i, "module", ".", "exports"), code.match(i, "exports", ".", "execute"), code.match(i, "export", "{", "execute"):
			return true
		case code.match(i, "function", "execute"), code.match(i, "const", "execute"):
			declared = true
		case t.kind == js.ReturnToken, code.match(i, "execute", "(") && code.at(i-1).text != "function":
			ours = true
		}
	}
	return declared && !ours
}

// executeFunction is [Script.function] for that form, whose globals guest/execute.js provides.
func (s *Script) executeFunction() string {
	return "(({ runExecute }) => runExecute(({ " + scoped + ", budget, context, exports, log, module, parallel, pipeline }) => (async function () {\n" +
		s.body + "\n;return typeof execute === 'function' ? execute : undefined })()))"
}
