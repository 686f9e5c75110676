package sigv4

import (
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

const secret = "not-a-real-secret"

func verify(r *http.Request, body string, now time.Time) error {
	claim := ClaimOf(r)
	if err := claim.Check(r, now); err != nil {
		return err
	}
	return claim.Verify(r, []byte(body), &Key{secret: secret})
}

func TestTheSDKsSignatures(t *testing.T) {
	const body, address = "Action=ListQueues", "http://localhost/0/a%20b?z=%2F&a=1+2&a=0"
	now, digest, key := time.Now(), sha256.Sum256([]byte(body)), aws.Credentials{AccessKeyID: "id", SecretAccessKey: secret}
	signed := httptest.NewRequestWithContext(t.Context(), http.MethodPost, address, http.NoBody)
	if err := v4.NewSigner().SignHTTP(t.Context(), key, signed, hex.EncodeToString(digest[:]), "sqs", "x", now); err != nil {
		t.Fatal(err)
	}
	link, _, err := v4.NewSigner().PresignHTTP(t.Context(), key, httptest.NewRequestWithContext(t.Context(), http.MethodGet, address+"&X-Amz-Expires=60", http.NoBody), hex.EncodeToString(digest[:]), "sqs", "x", now)
	if err != nil {
		t.Fatal(err)
	}
	for life, r := range map[time.Duration]*http.Request{maxSkew: signed, time.Minute: httptest.NewRequestWithContext(t.Context(), http.MethodGet, link, http.NoBody)} {
		if err := verify(r, body, now); err != nil {
			t.Error(err)
		} else if verify(r, body+"&x", now) == nil || verify(r, body, now.Add(life+time.Second)) == nil || verify(r, body, now.Add(-time.Hour)) == nil {
			t.Errorf("a %s passed with another body, or at another time", r.Method)
		} else if r.URL.RawQuery += "&Action=DeleteQueue"; verify(r, body, now) == nil {
			t.Errorf("a %s passed with another query", r.Method)
		}
	}
}

func FuzzForgery(f *testing.F) {
	f.Add("Credential=id/20260101/x/sqs/aws4_request, SignedHeaders=host, Signature=00", "20260101T000000Z", "a=%")
	f.Fuzz(func(t *testing.T, authorization, date, query string) {
		r := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", http.NoBody)
		r.Header, r.URL.RawQuery = http.Header{"Authorization": {algorithm + " " + authorization}, "X-Amz-Date": {date}}, query
		if verify(r, "", time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)) == nil {
			t.Error("it passed")
		}
	})
}

func TestABadFileOfKeysIsRefusedWithoutItsSecrets(t *testing.T) {
	for text, want := range map[string]string{
		secret:       "version: 1",
		"version: 2": "version 2",
		"version: 1\nkeys: [{id: a, secret: short, scopes: read}]":          "key 1 needs a secret",
		"version: 1\nkeys: [{id: a, secret: " + secret + "}]":               "key 1 needs scopes",
		"\uFEFFversion: 1\r\nkeys: [{id: a/b, secret: " + secret + "}]\r\n": "key 1 needs an id",
	} {
		if _, err := parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), secret) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
