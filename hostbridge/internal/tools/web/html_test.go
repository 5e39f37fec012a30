package web

import (
	"net/url"
	"strings"
	"testing"
)

func FuzzReadable(f *testing.F) {
	f.Add(`<h1>T</h1><ul><li><a href="/x">a &amp; b</a></ul><pre>x<br/></pre><table><tr><td>1</table><script>s</script>`)
	f.Add(`</pre></a></nav><svg><a href='`)
	base := &url.URL{Scheme: "https", Host: "example.com"}
	f.Fuzz(func(t *testing.T, source string) {
		if text := readable("<p>first</p>"+source, base); !strings.HasPrefix(text, "first") {
			t.Fatalf("what came before was lost: %q", text)
		}
	})
}
