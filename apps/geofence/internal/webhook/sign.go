package webhook

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"
	"sync/atomic"
)

const secretPrefix = "whsec_"

// signer signs one webhook's requests. A secret with no prefix may be meant as text, or as base64, which is how
// the Standard Webhooks libraries take it. They accept a header with a signature for each, but a receiver that
// compares the whole header does not. So a signer changes between one and both after each refusal.
type signer struct {
	signsBoth atomic.Bool
}

func (s *signer) noteRefusal() { s.signsBoth.Store(!s.signsBoth.Load()) }

// sign returns the header Webhook-Signature.
func (s *signer) sign(secret, id, timestamp string, body []byte) string {
	signature := func(key []byte) string {
		mac := hmac.New(sha256.New, key)
		fmt.Fprintf(mac, "%s.%s.%s", id, timestamp, body)
		return "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
	}
	encoded, hasPrefix := strings.CutPrefix(secret, secretPrefix)
	decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
	switch {
	case err == nil && hasPrefix:
		return signature(decoded)
	case err == nil && s.signsBoth.Load():
		return signature([]byte(secret)) + " " + signature(decoded)
	}
	return signature([]byte(secret))
}
