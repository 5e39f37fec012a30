package httpapi

import (
	"net/http"

	"odw-wasm/hostbridge/bundles"
)

// contentPolicy lets the page use its own script and stylesheet, call this server, and do nothing else.
// With no trusted types, a browser refuses to parse any string as HTML.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

const page = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>odw-wasm</title>
<link rel="icon" href="/icon.svg">
<link rel="stylesheet" href="/dashboard.css">
<script src="/dashboard.js" defer></script>
<body></body>
</html>
`

const icon = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16">` +
	`<path d="M2 3h6M5 8h9M4 13h7" stroke="#4f6bed" stroke-width="3" stroke-linecap="round"/></svg>`

// mountPage serves the dashboard's files, which hold no data.
func mountPage(mux *http.ServeMux) {
	serve := func(path, kind string, read func() ([]byte, error)) {
		mux.HandleFunc("GET "+path, func(w http.ResponseWriter, _ *http.Request) {
			content, err := read()
			if err != nil {
				fail(w, err)
				return
			}
			w.Header().Set("Content-Type", kind+"; charset=utf-8")
			w.Header().Set("Content-Security-Policy", contentPolicy)
			w.Header().Set("Cross-Origin-Opener-Policy", "same-origin")
			w.Header().Set("Referrer-Policy", "same-origin")
			w.Header().Set("Cache-Control", "no-store")
			_, _ = w.Write(content)
		})
	}
	serve("/{$}", "text/html", func() ([]byte, error) { return []byte(page), nil })
	serve("/icon.svg", "image/svg+xml", func() ([]byte, error) { return []byte(icon), nil })
	serve("/dashboard.js", "text/javascript", func() ([]byte, error) { return bundles.Read("dashboard.js", "") })
	serve("/dashboard.css", "text/css", func() ([]byte, error) { return bundles.Read("dashboard.css", "") })
}
