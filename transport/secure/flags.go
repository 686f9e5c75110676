package secure

import (
	"errors"

	"github.com/spf13/pflag"
)

// Flags are a program's settings for security. Each string is the path of a file, or empty.
type Flags struct {
	Cert, Key string // this program's own, in PEM
	CA        string // the authorities that it trusts, in PEM

	TokenHashes string // a server's TokenFile
	TokenFile   string // a client's token

	// Insecure allows listening beyond loopback without authentication, and tokens in clear there.
	Insecure bool
}

// AddServerFlags declares the flags that Server uses.
func (f *Flags) AddServerFlags(flags *pflag.FlagSet) {
	f.AddTLSFlags(flags)
	flags.StringVar(&f.TokenHashes, "token-hashes", "", "accept the tokens that \"tandem tokens\" keeps in `FILE`")
}

// AddClientFlags declares the flags that Client uses.
func (f *Flags) AddClientFlags(flags *pflag.FlagSet) {
	f.AddTLSFlags(flags)
	flags.StringVar(&f.TokenFile, "token-file", "", "a `FILE` that holds the token to send")
}

// AddTLSFlags declares the flags that servers and clients share, unless they are already declared.
func (f *Flags) AddTLSFlags(flags *pflag.FlagSet) {
	if flags.Lookup("tls-ca") != nil {
		return
	}
	flags.StringVar(&f.CA, "tls-ca", "", "trust the certificates signed by an authority in this PEM `FILE`")
	flags.StringVar(&f.Cert, "tls-cert", "", "this program's own certificate, a PEM `FILE`")
	flags.StringVar(&f.Key, "tls-key", "", "the private key of --tls-cert, a PEM `FILE`")
	flags.BoolVar(&f.Insecure, "insecure", false, "trust the network: beyond loopback, allow no authentication, and tokens in clear")
}

func (f *Flags) check() error {
	if (f.Cert == "") != (f.Key == "") {
		return errors.New("--tls-cert and --tls-key go together")
	}
	return nil
}
