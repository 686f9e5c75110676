package secure

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
)

const (
	tokenPrefix = "tandem_"
	hiddenToken = "[token]"
)

var wholeToken = regexp.MustCompile(`^` + tokenPrefix + `[A-Z2-7]{26,100}$`)

// Token is a client's secret. A Token hides its value when it is printed, logged or marshalled.
type Token string

// Format implements fmt.Formatter.
func (Token) Format(to fmt.State, _ rune) { _, _ = io.WriteString(to, hiddenToken) }

// MarshalText hides the token from encoders, and so from logs.
func (Token) MarshalText() ([]byte, error) { return []byte(hiddenToken), nil }

func newToken() Token { return Token(tokenPrefix + rand.Text()) }

// hash need not be slow or salted, since a token is 128 random bits.
func (t Token) hash() (h Hash) { return sha256.Sum256([]byte(t)) }

func readToken(path string) (Token, error) {
	if wholeToken.MatchString(path) {
		return "", errors.New("give the name of a file that holds the token, and not the token")
	}
	content, err := readFile(path)
	if err != nil {
		return "", err
	}
	token := strings.TrimSpace(string(content))
	if !wholeToken.MatchString(token) {
		return "", fmt.Errorf(`%s does not hold a token, as "tandem tokens new" prints one`, path)
	}
	return Token(token), nil
}

// Hash is a token's SHA-256, which is all that a server keeps of it.
type Hash [sha256.Size]byte

// MarshalText returns hexadecimal digits.
func (h Hash) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, h[:]), nil }

// UnmarshalText is the reverse of MarshalText. Its error does not quote the text, which may be a token.
func (h *Hash) UnmarshalText(text []byte) error {
	decoded, err := hex.AppendDecode(nil, text)
	if err != nil || len(decoded) != len(h) {
		return errors.New("sha256 must be 64 hexadecimal digits")
	}
	*h = Hash(decoded)
	return nil
}
