package secure_test

import (
	"fmt"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/tandem-platform/tandem/internal/testkit"
	"github.com/tandem-platform/tandem/transport/secure"
)

var quiet = slog.New(slog.DiscardHandler)

var must = testkit.Must

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "tandem_") {
		t.Errorf("got error %v, want %q and no token", err, want)
	}
}

func write(t testing.TB, text string) (path string) {
	path = filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func newTokenFile(t *testing.T) (secure.TokenFile, secure.Token) {
	file := secure.TokenFile(filepath.Join(t.TempDir(), "tokens.yaml"))
	token, err := file.New("till", secure.Read|secure.Write)
	must(t, err)
	return file, token
}

func TestATokenIsNeverShown(t *testing.T) {
	file, token := newTokenFile(t)
	credentials := secure.Credentials{Token: token}
	var shown strings.Builder
	fmt.Fprintf(&shown, "%s %q %v %+v %#v", token, token, token, credentials, credentials)
	slog.New(slog.NewJSONHandler(&shown, nil)).Info("", "token", token, "credentials", credentials)
	slog.New(slog.NewTextHandler(&shown, nil)).Info("", "token", token, "credentials", credentials)
	stored, err := os.ReadFile(string(file))
	if all := shown.String() + string(stored); err != nil || strings.Contains(all, string(token)) {
		t.Errorf("error %v, and the token is in:\n%s", err, all)
	}
	_, err = (&secure.Flags{TokenFile: string(token)}).Client()
	expectError(t, err, "and not the token")
	_, err = (&secure.Flags{TokenFile: write(t, string(token)+" and more")}).Client()
	expectError(t, err, "does not hold a token")
}

func TestATokenIsReadAsPeopleSaveIt(t *testing.T) {
	_, token := newTokenFile(t)
	powerShell, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(string(token) + "\r\n")
	must(t, err)
	for _, text := range []string{string(token), "\ufeff " + string(token) + "\r\n\n", powerShell} {
		if got, err := (&secure.Flags{TokenFile: write(t, text)}).Client(); err != nil || got.Token != token {
			t.Errorf("%q: got error %v", text, err)
		}
	}
}

func TestATokenComesAsABearersOrAsAPassword(t *testing.T) {
	request := httptest.NewRequestWithContext(t.Context(), "GET", "/", nil)
	for header, want := range map[string]secure.Token{"Bearer t": "t", "bearer  t": "t", "Basic bWU6dA==": "t", "Basic OnQ=": "t", "Digest t": "", "": ""} {
		if request.Header.Set("Authorization", header); secure.TokenOf(request) != want {
			t.Errorf("%q: got %q", header, string(secure.TokenOf(request)))
		}
	}
}

func TestABadTokenFileIsRefusedAndLeftAlone(t *testing.T) {
	_, token := newTokenFile(t)
	const head = "version: 1\ntokens:\n"
	entry := "- {name: a, scopes: read, sha256: " + strings.Repeat("ab", 32) + "}\n"
	for text, want := range map[string]string{
		string(token):        "holds a client's token",
		"version: 3":         "format version 3",
		head + entry + entry: "file:4: there is already a token called a",
		head + strings.Replace(entry, "read", "reed", 1):                  `file:3: "reed" is not a scope`,
		head + strings.Replace(entry, "scopes", "scope", 1):               "file:3: the token a needs scopes",
		head + "- {name: a, scopes: read, sha256: " + string(token) + "}": "file:3: sha256 must be 64",
	} {
		path := write(t, text)
		_, err := secure.TokenFile(path).New("b", secure.Read)
		expectError(t, err, want)
		if after, _ := os.ReadFile(path); string(after) != text {
			t.Errorf("the file is now %s", after)
		}
	}
}

func FuzzTokenFile(f *testing.F) {
	f.Add("version: 1\ntokens:\n- {name: a, scopes: read, sha256: " + strings.Repeat("ab", 32) + "}")
	f.Fuzz(func(t *testing.T, text string) {
		entries, _ := secure.TokenFile(write(t, text)).List()
		for _, entry := range entries {
			if entry.Name == "" || entry.Scopes == 0 || !secure.All.Has(entry.Scopes) {
				t.Errorf("got %+v", entry)
			}
		}
	})
}

func TestTokensAreReloaded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		file, first := newTokenFile(t)
		server, err := (&secure.Flags{TokenHashes: string(file)}).Server(t.Context(), quiet)
		must(t, err)
		grantAfterReload := func(token secure.Token) (secure.Grant, error) {
			time.Sleep(time.Second) // of the bubble's own clock
			synctest.Wait()
			return server.Grant(secure.Identity{}, token)
		}
		held, err := grantAfterReload(first)
		must(t, err)
		second, err := file.New("second", secure.Admin)
		must(t, err)
		if grant, err := grantAfterReload(second); err != nil || grant.Scopes != secure.Admin || held.Revoked() {
			t.Errorf("got %+v, error %v", grant, err)
		}
		must(t, file.Revoke("till"))
		if _, err := grantAfterReload(first); err == nil || !held.Revoked() {
			t.Error("the token is still in force")
		}
		must(t, os.WriteFile(string(file), nil, 0o600)) // as in the middle of a copy
		_, err = grantAfterReload(second)
		must(t, err)
	})
}
