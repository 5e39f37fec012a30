//go:build unix

package confine_test

import (
	"strings"
	"testing"

	"odw-wasm/hostbridge/internal/sys/confine"
)

func TestASeatbeltProfileGoesFromTheWideToTheNarrow(t *testing.T) {
	t.Parallel()
	spec := confine.Spec{Rules: []confine.Rule{
		{Path: `/Users/u/a "b\/api/.env`}, {Path: `/Users/u/a "b\/.git`, Access: confine.Read}, {Path: `/Users/u/a "b\`, Access: confine.Write},
		{Path: "/Users/u"}, {Path: "/usr", Access: confine.Write}, {Path: "/usr", Access: confine.Read}, {Path: "/tmp", Access: confine.Write, Shared: true},
	}}
	const want = `(allow network-outbound (remote ip "localhost:*"))
(deny file-read* file-write* network-bind network-outbound (subpath "/Users/u"))
(allow file-read* file-write* (subpath "/Users/u/a \"b\\"))
(allow network-bind network-inbound network-outbound (subpath "/Users/u/a \"b\\"))
(allow file-read* (subpath "/Users/u/a \"b\\/.git")) (deny file-write* (subpath "/Users/u/a \"b\\/.git"))
(deny file-read* file-write* network-bind network-outbound (subpath "/Users/u/a \"b\\/api/.env"))
(allow file-read* file-write* (subpath "/tmp"))
(allow file-read* (subpath "/usr")) (deny file-write* (subpath "/usr"))
(deny file-write-unlink (literal "/Users/u/a \"b\\/api"))
(deny file-write-unlink (literal "/Users/u/a \"b\\"))
(deny file-write-unlink (literal "/tmp"))
(allow file-read* (literal "/Users"))
(allow file-read* (literal "/Users/u"))
(allow file-read-metadata)
`
	profile := spec.Seatbelt()
	if !strings.HasPrefix(profile, "(version 1)\n(deny default)\n") || !strings.HasSuffix(profile, want) || strings.Count(profile, "(") != strings.Count(profile, ")") {
		t.Errorf("got\n%s", profile)
	}
	if spec.NoLoopback = true; strings.Contains(spec.Seatbelt(), "localhost") {
		t.Error("this machine's servers can be reached")
	}
	const anywhere = `(remote ip "*:*")`
	if spec.Network = true; strings.Contains(profile, anywhere) || !strings.Contains(spec.Seatbelt(), anywhere) {
		t.Error("the network does not follow the spec")
	}
}
