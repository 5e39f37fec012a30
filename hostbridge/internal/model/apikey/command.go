package apikey

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"
	"unicode"

	"github.com/tidwall/gjson"

	"odw-wasm/hostbridge/internal/sys/proc"
	"odw-wasm/hostbridge/internal/sys/secret"
	"odw-wasm/hostbridge/internal/sys/text"
)

const (
	commandTimeout = time.Minute
	maxOutputBytes = 64 << 10
)

// run runs a command in the user's home folder, so that no file of a project can take part. expires is zero if unknown.
func run(provider string, command []string) (value string, expires time.Time, err error) {
	setting := "providers." + provider + ".apiKeyCommand"
	ctx, cancel := context.WithTimeout(context.Background(), commandTimeout)
	defer cancel()
	if len(command) == 1 && runtime.GOOS == "windows" {
		command = []string{"cmd", "/C", command[0]}
	} else if len(command) == 1 {
		command = []string{"/bin/sh", "-c", command[0]}
	}
	cmd := exec.CommandContext(ctx, proc.Find(command[0]), command[1:]...)
	cmd.Env = append(os.Environ(), "PATH="+proc.TrustedPath())
	if cmd.Dir, err = os.UserHomeDir(); err != nil {
		return "", expires, fmt.Errorf("%s runs in the home folder: %w", setting, err)
	}
	var stdout, stderr bounded
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	switch err = proc.Run(cmd); {
	case ctx.Err() != nil:
		return "", expires, fmt.Errorf("%s did not end in %v; it has no terminal to ask on", setting, commandTimeout)
	case err != nil:
		return "", expires, fmt.Errorf("%s failed: %w%s", setting, err, advice(stderr.kept.String(), stdout.kept.String()))
	case stdout.kept.Len() > maxOutputBytes:
		return "", expires, fmt.Errorf("%s printed over %d KB, which is no key", setting, maxOutputBytes>>10)
	}
	if value, expires, err = read(stdout.kept.String(), time.Now()); err != nil {
		return "", expires, fmt.Errorf("%s %w", setting, err)
	}
	secret.Learn(setting, value)
	return value, expires, nil
}

// bounded keeps what is written to it, until that is past the limit.
type bounded struct{ kept bytes.Buffer }

func (b *bounded) Write(data []byte) (int, error) {
	if b.kept.Len() <= maxOutputBytes {
		b.kept.Write(data)
	}
	return len(data), nil
}

// advice returns what a failed command told the user, such as to sign in, without any word that may be a key.
func advice(stderr, stdout string) string {
	const shortestKey, longestWord = 8, 24
	words := strings.Fields(stderr)
	for i, word := range words {
		if len(word) > longestWord && strings.ContainsAny(word, "0123456789") || len(word) >= shortestKey && strings.Contains(stdout, word) {
			words[i] = "[redacted]"
		}
	}
	if len(words) == 0 {
		return ""
	}
	return ": " + text.Line(strings.Join(words, " "), 400)
}

// read takes the key from a command's output: the key alone, or a JSON object as OAuth and the clouds' programs give it.
// Its errors never quote the output.
func read(output string, now time.Time) (value string, expires time.Time, err error) {
	if value = strings.TrimSpace(strings.TrimPrefix(output, "\uFEFF")); strings.HasPrefix(value, "{") {
		fields := gjson.Parse(value).Map()
		if value = cmp.Or(fields["access_token"].Str, fields["accessToken"].Str, fields["token"].Str); value == "" {
			return "", expires, errors.New("printed JSON with no access_token, accessToken or token")
		}
		if seconds := fields["expires_in"].Int(); seconds > 0 {
			expires = now.Add(time.Duration(min(seconds, 1<<31)) * time.Second)
		}
		for _, name := range []string{"expires_on", "expires_at", "token_expiry"} {
			expires = cmp.Or(expires, instant(fields[name]))
		}
	}
	switch value = strings.TrimPrefix(value, "Bearer "); {
	case value == "":
		return "", expires, errors.New("printed nothing")
	case strings.ContainsFunc(value, func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII }):
		return "", expires, errors.New("printed more than a key; anything else must go to standard error")
	}
	if parts := strings.Split(value, "."); expires.IsZero() && len(parts) == 3 { // a JWT says when it expires
		claims, _ := base64.RawURLEncoding.DecodeString(parts[1])
		expires = instant(gjson.GetBytes(claims, "exp"))
	}
	return value, expires, nil
}

// instant reads a time in RFC 3339 or in seconds since 1970. Anything else is the zero time.
func instant(field gjson.Result) time.Time {
	if seconds := field.Int(); seconds > 0 {
		return time.Unix(seconds, 0)
	}
	return field.Time()
}
