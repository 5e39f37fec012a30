package httpapi

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"odw-wasm/core/abi"
	"odw-wasm/hostbridge/internal/face/httpjson"
)

// guard checks each request before routing, so that a stranger learns nothing, not even which paths exist.
type guard struct {
	// public answers anyone, person answers a dashboard's session, and program answers the token.
	public          *http.ServeMux
	person, program http.Handler
	sessions        *sessions
	// token is the bearer token's hash, and nil if auth.mode is "none".
	token []byte
	// names are what a request may call this server, beside an address.
	names    []string
	loopback bool
}

func newGuard(options Options, auth abi.Auth, loopback bool) (*guard, error) {
	g := &guard{names: []string{"localhost", strings.ToLower(options.Host)}, loopback: loopback, sessions: &sessions{home: options.Home}}
	if auth.Mode == "none" {
		if loopback {
			return g, nil
		}
		options.Warn(`auth.mode "none" holds only on a loopback address, so this server asks for its token`)
	}
	if !loopback {
		options.Warn("other machines can reach this server, and its token crosses the network unencrypted")
		if name, err := os.Hostname(); err == nil {
			g.names = append(g.names, strings.ToLower(name))
		}
	}
	token, err := Token(options.Home)
	g.token = hash(token)
	return g, err
}

func (g *guard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	switch next := g.admit(r); {
	case !g.knownName(r.Host):
		httpjson.Fail(w, http.StatusForbidden, "forbidden_host", "the Host header does not name this server")
	case foreign(r):
		httpjson.Fail(w, http.StatusForbidden, "forbidden_origin", "pages of other sites may not call this server")
	case next == nil:
		w.Header().Set("WWW-Authenticate", "Bearer")
		httpjson.Fail(w, http.StatusUnauthorized, "unauthorized", "send the server's token as a bearer token: "+TokenVariable+" if the server has that set, or else daemon.token in its home")
	case r.ContentLength > httpjson.MaxRequestBytes:
		httpjson.TooLarge(w)
	default:
		r.Body = http.MaxBytesReader(w, r.Body, httpjson.MaxRequestBytes)
		next.ServeHTTP(w, r)
	}
}

// foreign says whether another site's page made a request. It may only link to the dashboard.
func foreign(r *http.Request) bool {
	if origin := r.Header.Get("Origin"); origin != "" {
		return !strings.EqualFold(origin, "http://"+r.Host)
	}
	// A browser names no origin when it loads a script or an image.
	site := r.Header.Get("Sec-Fetch-Site")
	return (site == "cross-site" || site == "same-site") && r.URL.Path != "/"
}

// knownName refuses a stranger's name that has been pointed at this machine, as a web page can do.
func (g *guard) knownName(host string) bool {
	name := strings.ToLower((&url.URL{Host: host}).Hostname())
	if address, err := netip.ParseAddr(name); err == nil {
		return address.IsLoopback() || !g.loopback
	}
	return name != "" && slices.Contains(g.names, name)
}

// admit returns what answers a request's credential, or nil if that is not enough.
func (g *guard) admit(r *http.Request) http.Handler {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		secret = ""
	}
	given := hash(strings.TrimSpace(secret))
	switch _, pattern := g.public.Handler(r); {
	case pattern != "":
		return g.public
	case g.sessions.has(given):
		return g.person
	case g.token == nil || subtle.ConstantTimeCompare(given, g.token) == 1:
		return g.program
	}
	return nil
}

// hash gives tokens one length, so that comparing them takes one time.
func hash(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}

// rateWindow counts requests in a fixed period.
type rateWindow struct {
	mu    sync.Mutex
	ends  time.Time
	count int
}

// take counts a request, and returns how long it must wait if there have been too many.
func (w *rateWindow) take(length time.Duration, most int) (wait time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	now := time.Now()
	if !now.Before(w.ends) {
		w.ends, w.count = now.Add(length), 0
	}
	if w.count++; w.count > most {
		return w.ends.Sub(now)
	}
	return 0
}

// limited applies a rate limit. It comes after the guard, so that a stranger cannot use up the user's share.
func (a *api) limited(counted *rateWindow, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		limit := a.config(r.Context()).RateLimit
		most := limit.MaxMutationsPerWindow
		if counted == &a.upgrades {
			most = limit.MaxUpgradesPerWindow
		}
		wait := counted.take(time.Duration(limit.WindowMs)*time.Millisecond, most)
		if !limit.Enabled || wait == 0 {
			next(w, r)
			return
		}
		seconds := strconv.Itoa(int(wait/time.Second) + 1)
		w.Header().Set("Retry-After", seconds)
		httpjson.Fail(w, http.StatusTooManyRequests, "rate_limited", "too many requests; try again in "+seconds+" s, or raise rateLimit in the config")
	}
}
