package secure

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tandem-platform/tandem/internal/vfs"
)

const maxFileBytes = 4 << 20

// readFile converts a file that has a byte order mark to plain UTF-8. PowerShell's > writes UTF-16.
func readFile(path string) ([]byte, error) {
	content, err := vfs.ReadStart(path, maxFileBytes+1)
	if len(content) > maxFileBytes {
		return nil, fmt.Errorf("%s is over the limit of 4 MiB", path)
	} else if err == nil {
		content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	}
	return content, err
}

// readFor reads the file that a flag names, if it names one.
func readFor(flag, path string) (string, error) {
	if path == "" {
		return "", nil
	}
	content, err := readFile(path)
	if err != nil {
		return "", fmt.Errorf("%s: %w", flag, err)
	}
	return string(content), nil
}

// pemFiles are the contents of the files for TLS.
type pemFiles struct{ cert, key, ca string }

func (f *Flags) readPEM() (p pemFiles, err error) {
	var failures [3]error
	p.cert, failures[0] = readFor("--tls-cert", f.Cert)
	p.key, failures[1] = readFor("--tls-key", f.Key)
	p.ca, failures[2] = readFor("--tls-ca", f.CA)
	return p, errors.Join(failures[:]...)
}

// keys are what pemFiles hold. Either may be nil.
type keys struct {
	own         *tls.Certificate
	authorities *x509.CertPool
}

func (f *Flags) parsePEM(p pemFiles) (k keys, err error) {
	if f.CA != "" {
		k.authorities = x509.NewCertPool()
		if !k.authorities.AppendCertsFromPEM([]byte(p.ca)) {
			return k, fmt.Errorf("--tls-ca: %s holds no certificate in PEM", f.CA)
		}
	}
	if f.Cert == "" {
		return k, nil
	}
	own, err := tls.X509KeyPair([]byte(p.cert), []byte(p.key))
	if err != nil {
		return k, fmt.Errorf("--tls-cert %s and --tls-key %s: %w", f.Cert, f.Key, err)
	} else if end := own.Leaf.NotAfter; time.Now().After(end) {
		return k, fmt.Errorf("--tls-cert: %s expired at %s", f.Cert, end.UTC().Format(time.RFC3339))
	}
	k.own = &own
	return k, nil
}

func (k *keys) identity() Identity {
	if k.own == nil {
		return Identity{}
	}
	return identityIn(k.own.Leaf)
}

// checkNode asks of a node's own certificate what its peer and witness will.
// Connections outlast a bad one, so otherwise a failover would be the first to find out.
func (k *keys) checkNode() error {
	if k.authorities == nil || k.identity().Kind != KindNode {
		return nil
	}
	chain, err := x509.ParseCertificates(slices.Concat(k.own.Certificate...))
	if err != nil {
		return err
	}
	if err := k.verify(chain, "", x509.ExtKeyUsageAny); err != nil {
		return err
	}
	if err := cmp.Or(k.verify(chain, "", x509.ExtKeyUsageServerAuth), k.verify(chain, "", x509.ExtKeyUsageClientAuth)); err != nil {
		return fmt.Errorf("it needs both serverAuth and clientAuth: %w", err)
	}
	return nil
}

// verify checks a chain against the authorities, and against a host unless that is empty.
func (k *keys) verify(chain []*x509.Certificate, host string, usage x509.ExtKeyUsage) error {
	options := x509.VerifyOptions{Roots: k.authorities, Intermediates: x509.NewCertPool(), DNSName: host, KeyUsages: []x509.ExtKeyUsage{usage}}
	for _, intermediate := range chain[1:] {
		options.Intermediates.AddCert(intermediate)
	}
	_, err := chain[0].Verify(options)
	return err
}

// offer withholds a certificate that the server would not know, so that a token can still do.
func (k *keys) offer(request *tls.CertificateRequestInfo) (*tls.Certificate, error) {
	if k.own != nil && request.SupportsCertificate(k.own) == nil {
		return k.own, nil
	}
	return new(tls.Certificate), nil
}
