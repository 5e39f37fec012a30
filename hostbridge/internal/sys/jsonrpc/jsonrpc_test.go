package jsonrpc_test

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/sourcegraph/jsonrpc2"

	"odw-wasm/hostbridge/internal/sys/jsonrpc"
)

func TestParamsArriveInOrderAsTheyWereSent(t *testing.T) {
	t.Parallel()
	const input = `{"method":"a","params":{"z":1.0,"a":2}}` + "\n\nnull\n" + `{"id":{},"method":"bad"}` + "\n" + `{"id":9,"result":1}` + "\n" + `{"method":"b"}`
	var out bytes.Buffer
	var got []string
	stream := jsonrpc.NewStream(&out)
	<-stream.Connect(t.Context(), strings.NewReader(input), func(_ *jsonrpc2.Conn, request *jsonrpc2.Request) {
		got = append(got, request.Method+string(*request.Params))
	}).DisconnectNotify()
	<-stream.Written()
	if !slices.Equal(got, []string{`a{"z":1.0,"a":2}`, "b"}) || strings.Count(out.String(), "-32700") != 2 || stream.Err() != nil {
		t.Errorf("handled %q and wrote %s: %v", got, &out, stream.Err())
	}
}

func TestACallFailsWithAPlainMessage(t *testing.T) {
	t.Parallel()
	for response, want := range map[string]string{
		`{"id":1,"error":{"code":-32000,"message":"no"}}`: "no",
		`{"id":1}`: "the response is malformed",
	} {
		in, peer := io.Pipe()
		conn := jsonrpc.NewStream(io.Discard).Connect(t.Context(), in, nil)
		call, err := conn.DispatchCall(t.Context(), "a", nil, jsonrpc2.PickID(jsonrpc2.ID{Num: 1}))
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprintln(peer, response)
		peer.Close()
		if err := jsonrpc.PlainError(call.Wait(t.Context(), nil)); err == nil || err.Error() != want {
			t.Errorf("%s: got %v", response, err)
		}
	}
}

func TestAMessageMayNotPassTheLimit(t *testing.T) {
	t.Parallel()
	stream := jsonrpc.NewStream(io.Discard)
	<-stream.Connect(t.Context(), bytes.NewReader(make([]byte, 65<<20)), nil).DisconnectNotify()
	if err := stream.Err(); err == nil || !strings.Contains(err.Error(), "64 MB") {
		t.Errorf("got %v", err)
	}
}
