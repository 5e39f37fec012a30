package tools_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"odw-wasm/hostbridge/internal/policy"
	"odw-wasm/hostbridge/internal/tools"
	"odw-wasm/hostbridge/internal/tools/web"
)

func TestWebFetch(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	long := strings.Repeat("é words ", 10_000)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/page", http.StatusFound)
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		case "/page":
			w.Header().Set("Content-Type", "text/html; charset=ISO-8859-1")
			fmt.Fprint(w, "<h1>Caf\xE9</h1><script>hidden()</script>")
		case "/foreign":
			w.Header().Set("Content-Type", "text/html; charset=Shift_JIS")
			fmt.Fprint(w, strings.Repeat("\x93\xfa\x96\x7b", 50))
		case "/long":
			fmt.Fprint(w, long)
		case "/image":
			fmt.Fprint(w, "\x89PNG\r\n\x1a\n")
		case "/huge":
			fmt.Fprint(w, strings.Repeat("x", 17<<20))
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	f := project(t, nil, policy.Web)
	f.script("web_fetch", server.URL).fails("safety.web.allowPrivateNetwork")
	if requests.Load() != 0 {
		t.Error("a loopback server was reached")
	}
	f = f.with(func(c *tools.Config) { c.Safety.Web.AllowPrivateNetwork = true })
	f.script("web_fetch", server.URL+"/moved").says("redirected").gives(web.Page{URL: server.URL + "/page", Text: "# Café"})
	f.script("web_fetch", server.URL+"/long").gives(web.Page{URL: server.URL + "/long", Text: long})
	if shown := f.readOn("web_fetch", named{"url": server.URL + "/long"}); strings.ReplaceAll(shown, "\n", "") != long {
		t.Error("following the directions does not give the whole page")
	}
	for path, why := range (tree{"/loop": "redirects", "/image": "not text", "/huge": "16 MB", "/none": "HTTP 404", "/foreign": "encoding"}) {
		f.script("web_fetch", server.URL+path).fails(why)
	}
	f.script("web_fetch", "file://"+f.path("a")).fails("not an http")
}

func TestWebSearch(t *testing.T) {
	t.Setenv("SEARCH_KEY", secret)
	answers := tree{
		"searxng & co": `{"results":[{"title":"T","url":"https://example.com/","content":"S"}]}`,
		"brave":        `{"query":{},"web":{"results":[{"title":"T","url":"https://example.com/","description":"S"}]}}`,
		"google":       `{"items":[{"title":"T","link":"https://example.com/","snippet":"S"}]}`,
		"nothing":      `{"query":{}}`,
		"error":        `{"error":"bad key ` + secret + `"}`,
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if answer, ok := answers[r.FormValue("q")]; ok && r.Header.Get("Authorization") == "Bearer "+secret {
			fmt.Fprint(w, answer)
		} else {
			http.Redirect(w, r, "/?q=google", http.StatusFound)
		}
	}))
	defer server.Close()
	f := project(t, nil, policy.Web)
	f.script("web_search", "a").fails("safety.web.searchUrl")
	f = f.with(func(c *tools.Config) {
		c.Safety.Web.SearchURL, c.Safety.Web.SearchHeaders = server.URL+"/?key="+secret+"&q={query}", tree{"Authorization": "Bearer $SEARCH_KEY"}
	})
	for _, query := range []string{"searxng & co", "brave", "google"} {
		f.script("web_search", query).says("T\nhttps://example.com/\nS").gives([]web.Finding{{Title: "T", URL: "https://example.com/", Snippet: "S"}})
	}
	f.script("web_search", "nothing").says("No results").gives([]any{})
	f.script("web_search", "error").fails("did not answer")
	f.script("web_search", "moved").fails("HTTP 302")
	t.Setenv("SEARCH_KEY", "")
	f.script("web_search", "brave").fails("not set")
}
