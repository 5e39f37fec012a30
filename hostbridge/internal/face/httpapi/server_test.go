package httpapi_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/internal/face/httpapi"
	"odw-wasm/hostbridge/test/hosttest"
	mock "odw-wasm/hostbridge/test/providertest"
)

// ask sends a request, whose header is given as names and values, and returns the status and the body.
func ask(t *testing.T, method, url, body string, header ...string) (int, gjson.Result) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, gjson.ParseBytes(text)
}

func TestWhoMayAsk(t *testing.T) {
	t.Parallel()
	box := hosttest.New(t)
	url := box.Serve()
	token, err := os.ReadFile(httpapi.TokenFile(box.Home))
	if info, _ := os.Stat(httpapi.TokenFile(box.Home)); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Fatalf("the token file must be private: %v %v", info, err)
	}
	const auth = "Authorization"
	bearer := "Bearer " + strings.TrimSpace(string(token))
	for _, c := range []struct {
		path, want string
		header     []string
	}{
		{"/health", "200 ", nil},
		{"/health", "200 ", []string{"Host", "localhost:1"}},
		{"/health", "403 forbidden_host", []string{"Host", "rebound.example"}},
		{"/v1/models", "401 unauthorized", nil},
		{"/nothing", "401 unauthorized", nil},
		{"/workflows/none", "401 unauthorized", nil},
		{"/workflows/none", "404 not_found", []string{auth, bearer}},
		{"/", "200 ", []string{"Sec-Fetch-Site", "cross-site"}},
		{"/health", "403 forbidden_origin", []string{"Sec-Fetch-Site", "same-site"}},
		{"/health/../v1/models", "401 unauthorized", nil},
		{"/v1/models", "401 unauthorized", []string{auth, bearer + "x"}},
		{"/v1/models", "401 unauthorized", []string{auth, "Bearer"}},
		{"/v1/nothing", "404 not_found", []string{auth, bearer}},
		{"/v1/nothing", "404 not_found", []string{auth, bearer, "Origin", url}},
		{"/v1/models", "403 forbidden_origin", []string{auth, bearer, "Origin", "http://127.0.0.1:1"}},
		{"/v1/models", "403 forbidden_origin", []string{auth, bearer, "Origin", "null"}},
	} {
		if status, body := ask(t, http.MethodGet, url+c.path, "", c.header...); fmt.Sprint(status, " ", body.Get("error.code").Str) != c.want {
			t.Errorf("%s %v: got %d %s, want %s", c.path, c.header, status, body.Raw, c.want)
		}
	}
	if status, _ := ask(t, http.MethodGet, box.Serve()+"/v1/nothing", "", auth, bearer); status != http.StatusNotFound {
		t.Errorf("a second server must keep the token: %d", status)
	}
}

func TestARequestOverTheLimitIsRefusedUnread(t *testing.T) {
	t.Parallel()
	box := hosttest.New(t)
	box.Env = append(box.Env, "ODW_DAEMON_TOKEN=secret")
	connection, err := new(net.Dialer).DialContext(context.Background(), "tcp", strings.TrimPrefix(box.Serve(), "http://"))
	if err != nil {
		t.Fatal(err)
	}
	defer connection.Close()
	fmt.Fprintf(connection, "POST /v1/responses HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer secret\r\nContent-Length: %d\r\n\r\n", 64<<20+1)
	if line, _ := bufio.NewReader(connection).ReadString('\n'); !strings.Contains(line, "413") {
		t.Fatal(line)
	}
}

func TestAChangedConfigNeedsNoRestart(t *testing.T) {
	t.Parallel()
	box := hosttest.New(t)
	box.Configure(`{"auth": {"mode": "none"}}`)
	url := box.Serve() + "/v1/responses"
	const request = `{"model":"mock/m","input":"hi"}`
	box.Configure("{\n oops")
	if _, body := ask(t, http.MethodPost, url, request); !strings.Contains(body.Get("error.message").Str, "config.json:2") {
		t.Errorf("a broken config must be named: %s", body.Raw)
	}
	box.Configure(mock.New(t, func(mock.Request) mock.Response { return mock.Response{Text: "hello"} }).Config("anthropic"))
	if _, body := ask(t, http.MethodPost, url, request); body.Get("output.0.content.0.text").Str != "hello" {
		t.Error(body.Raw)
	}
}

func TestServeSaysWhyItCannotStart(t *testing.T) {
	t.Parallel()
	box := hosttest.New(t)
	_, taken, _ := strings.Cut(strings.TrimPrefix(box.Serve(), "http://"), ":")
	fails := func(want string, args ...string) {
		t.Helper()
		if result := box.Run(append([]string{"serve"}, args...)...); result.Code != 2 || !strings.Contains(result.Stderr, want) {
			t.Errorf("got %+v, want %q", result, want)
		}
	}
	box.Configure(`{"auth": {"mode": "none"}, "daemon": {"port": ` + taken + `}}`)
	fails(taken)
	box.Env = append(box.Env, "ODW_DAEMON_PORT=70000")
	fails("ODW_DAEMON_PORT")
}
