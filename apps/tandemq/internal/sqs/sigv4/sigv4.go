// Package sigv4 checks AWS's Signature Version 4, in a header or a presigned URL.
// Its errors are those of package wire.
package sigv4

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/sqs/wire"
)

const (
	algorithm  = "AWS4-HMAC-SHA256"
	scopeEnd   = "/sqs/aws4_request"
	timeLayout = "20060102T150405Z"

	maxSkew    = 15 * time.Minute
	maxExpires = 7 * 24 * time.Hour
)

// Claim is what a request says of its signature.
type Claim struct {
	KeyID string

	scope     string // DATE/REGION/SERVICE/aws4_request
	headers   string
	signature string
	date      string
	presigned bool
	expires   string
}

// ClaimOf returns a request's, which is empty if it is not signed.
func ClaimOf(r *http.Request) (c Claim) {
	var credential string
	if parts, found := strings.CutPrefix(r.Header.Get("Authorization"), algorithm+" "); found {
		for part := range strings.SplitSeq(parts, ",") {
			switch name, value, _ := strings.Cut(strings.TrimSpace(part), "="); name {
			case "Credential":
				credential = value
			case "SignedHeaders":
				c.headers = value
			case "Signature":
				c.signature = value
			}
		}
		c.date = dateOf(r.Header)
	} else if strings.Contains(r.URL.RawQuery, "X-Amz-Algorithm="+algorithm) {
		query := r.URL.Query()
		credential, c.headers, c.signature = query.Get("X-Amz-Credential"), query.Get("X-Amz-SignedHeaders"), query.Get("X-Amz-Signature")
		c.date, c.presigned, c.expires = query.Get("X-Amz-Date"), true, query.Get("X-Amz-Expires")
	}
	c.KeyID, c.scope, _ = strings.Cut(credential, "/")
	return c
}

func dateOf(h http.Header) string {
	if date := h.Get("X-Amz-Date"); date != "" {
		return date
	}
	for _, layout := range []string{http.TimeFormat, time.RFC1123Z} {
		if date, err := time.Parse(layout, h.Get("Date")); err == nil {
			return date.UTC().Format(timeLayout)
		}
	}
	return h.Get("Date")
}

// Region returns the one that the client named, if it did.
func (c Claim) Region() string {
	_, rest, _ := strings.Cut(c.scope, "/")
	region, _, _ := strings.Cut(rest, "/")
	return region
}

// Check does all that can be done without the body or the secret.
func (c Claim) Check(r *http.Request, now time.Time) error {
	signed, err := time.Parse(timeLayout, c.date)
	switch {
	case c == Claim{}:
		return wire.MissingAuthenticationToken.Errorf("Request is missing Authentication Token")
	case c.KeyID == "" || c.signature == "" || strings.Count(c.scope, "/") != 3:
		return wire.IncompleteSignature.Errorf("A signature needs a Credential of the form KEY/DATE/REGION/sqs/aws4_request, SignedHeaders and a Signature.")
	case err != nil:
		return wire.IncompleteSignature.Errorf("A signature needs an X-Amz-Date of the form YYYYMMDDTHHMMSSZ.")
	case !c.covers("host") || len(r.Header[wire.TargetHeader]) > 0 && !c.covers("x-amz-target"):
		return wire.IncompleteSignature.Errorf("SignedHeaders must have host, and x-amz-target if that is sent.")
	case !strings.HasSuffix(c.scope, scopeEnd):
		return wire.SignatureDoesNotMatch.Errorf("Credential should be scoped to correct service: 'sqs'.")
	case !strings.HasPrefix(c.scope, c.date[:len("20060102")]+"/"):
		return wire.SignatureDoesNotMatch.Errorf("The date in the Credential is not that of the request.")
	}
	return c.checkTime(signed, now.UTC())
}

func (c Claim) covers(header string) bool {
	return strings.Contains(";"+c.headers+";", ";"+header+";")
}

// SDKs set their clocks right when a message begins as these do.
func (c Claim) checkTime(signed, now time.Time) error {
	life := maxSkew
	if c.expires != "" {
		seconds, err := strconv.ParseUint(c.expires, 10, 32)
		if life = time.Duration(seconds) * time.Second; err != nil || life > maxExpires {
			return wire.IncompleteSignature.Errorf("X-Amz-Expires must be from 0 to %.0f seconds.", maxExpires.Seconds())
		}
	}
	if earliest := now.Add(-life); signed.Before(earliest) {
		return wire.SignatureDoesNotMatch.Errorf("Signature expired: %s is now earlier than %s", c.date, earliest.Format(timeLayout))
	} else if latest := now.Add(maxSkew); signed.After(latest) {
		return wire.SignatureDoesNotMatch.Errorf("Signature not yet current: %s is still later than %s", c.date, latest.Format(timeLayout))
	}
	return nil
}

// Verify follows Check. The body is always signed, whatever X-Amz-Content-Sha256 says.
func (c Claim) Verify(r *http.Request, body []byte, key *Key) error {
	request, err := c.canonical(r, body)
	if err != nil {
		return err
	}
	digest := sha256.Sum256(request)
	derived := key.derive(c.scope)
	want := sign(derived.secret, hex.AppendEncode([]byte(algorithm+"\n"+c.date+"\n"+c.scope+"\n"), digest[:]))
	if got, err := hex.DecodeString(c.signature); err != nil || !hmac.Equal(got, want) {
		return wire.SignatureDoesNotMatch.Errorf("The request signature we calculated does not match the signature you provided. Check your secret access key and signing method.")
	}
	key.latest.Store(derived)
	return nil
}

func sign(secret, text []byte) []byte {
	mac := hmac.New(sha256.New, secret)
	mac.Write(text)
	return mac.Sum(nil)
}

func (c Claim) canonical(r *http.Request, body []byte) ([]byte, error) {
	b := append(append(make([]byte, 0, 512), r.Method...), '\n')
	b = append(b, strings.ReplaceAll(escape(cmp.Or(r.URL.EscapedPath(), "/")), "%2F", "/")...) // for a second time, as all services but S3 ask
	b, err := c.appendQuery(append(b, '\n'), r.URL.RawQuery)
	b = append(b, '\n')
	last := ""
	for name := range strings.SplitSeq(c.headers, ";") {
		if name <= last || name != strings.ToLower(name) { // or one long header could be named thousands of times
			return nil, wire.IncompleteSignature.Errorf("SignedHeaders must be in lower case, and in order.")
		}
		b, last = append(appendHeader(append(append(b, name...), ':'), r, name), '\n'), name
	}
	digest := sha256.Sum256(body)
	return hex.AppendEncode(append(append(append(b, '\n'), c.headers...), '\n'), digest[:]), err
}

func (c Claim) appendQuery(b []byte, raw string) ([]byte, error) {
	if raw == "" {
		return b, nil
	}
	query, err := url.ParseQuery(raw)
	if err != nil {
		return nil, wire.MalformedQuery.Errorf("The query cannot be read: %v.", err)
	} else if c.presigned {
		query.Del("X-Amz-Signature")
	}
	var fields [][2]string
	for name, values := range query {
		for _, value := range values {
			fields = append(fields, [2]string{escape(name), escape(value)})
		}
	}
	slices.SortFunc(fields, func(a, b [2]string) int { return slices.Compare(a[:], b[:]) })
	for i, field := range fields {
		if i > 0 {
			b = append(b, '&')
		}
		b = append(append(append(b, field[0]...), '='), field[1]...)
	}
	return b, nil
}

func appendHeader(b []byte, r *http.Request, name string) []byte {
	var values []string
	switch name { // net/http takes these out
	case "host":
		return append(b, r.Host...)
	case "transfer-encoding":
		values = r.TransferEncoding
	default:
		values = r.Header.Values(name)
	}
	for i, value := range values {
		if i > 0 {
			b = append(b, ',')
		}
		gap := ""
		for word := range strings.FieldsSeq(value) {
			b, gap = append(append(b, gap...), word...), " "
		}
	}
	return b
}

// escape leaves only letters, digits and -_.~ as they are.
func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }
