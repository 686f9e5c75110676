// Package devca is a certificate authority in a folder, for development and
// tests. Its key lies unprotected beside what it issues, and it revokes nothing.
package devca

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/transport/secure"
)

const (
	authorityName = "ca"
	authorityLife = 10 * 365 * 24 * time.Hour
	issuedLife    = 365 * 24 * time.Hour
	clockSkew     = time.Hour
)

var (
	validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`)
	validHost = regexp.MustCompile(`^(\*\.)?[A-Za-z0-9_-]{1,63}(\.[A-Za-z0-9_-]{1,63})*$`)
)

// Authority issues certificates into its folder.
type Authority struct {
	dir string
	own tls.Certificate
}

// Create makes an authority, as ca.pem and ca.key in dir. It never overwrites a file.
func Create(dir string) (*Authority, error) {
	if err := (vfs.OS{}).MakeDir(dir); err != nil {
		return nil, err
	}
	// Clients choose which certificate to offer by the authority's name, so each has its own.
	template := newTemplate("Tandem development CA "+rand.Text()[:8], authorityLife)
	template.IsCA = true
	template.MaxPathLenZero = true
	template.KeyUsage = x509.KeyUsageCertSign
	if err := (&Authority{dir: dir}).sign(authorityName, template); err != nil {
		return nil, err
	}
	return Open(dir)
}

// Open returns the authority that Create made in dir.
func Open(dir string) (_ *Authority, err error) {
	a := &Authority{dir: dir}
	if a.own, err = tls.LoadX509KeyPair(a.paths(authorityName)); err != nil {
		return nil, fmt.Errorf("the authority in %s: %w", dir, err)
	}
	return a, nil
}

// Issue writes a certificate and its key, as NAME.pem and NAME.key, and returns the flags that use
// them. It never overwrites a file. Unless the certificate is a client's, it is valid for loopback and
// for hosts, which are names or IP addresses.
func (a *Authority) Issue(name string, identity secure.Identity, hosts ...string) (flags secure.Flags, err error) {
	if !validName.MatchString(name) {
		return flags, fmt.Errorf("%.80q cannot name a certificate: use up to 64 letters, digits, - and _", name)
	} else if identity.Kind != secure.KindWitness && !validName.MatchString(identity.Pair) {
		return flags, fmt.Errorf("%.80q cannot name a pair: use up to 64 letters, digits, - and _", identity.Pair)
	}
	if err := identity.Channels.Check(identity.Scopes); err != nil {
		return flags, err
	}
	template := newTemplate(name, issuedLife)
	template.URIs = []*url.URL{identity.URI()}
	if identity.Kind != secure.KindWitness {
		template.ExtKeyUsage = append(template.ExtKeyUsage, x509.ExtKeyUsageClientAuth)
	}
	if identity.Kind != secure.KindClient {
		template.ExtKeyUsage = append(template.ExtKeyUsage, x509.ExtKeyUsageServerAuth)
		if err := addHosts(template, append([]string{"localhost", "127.0.0.1", "::1"}, hosts...)); err != nil {
			return flags, err
		}
	}
	flags.CA, _ = a.paths(authorityName)
	flags.Cert, flags.Key = a.paths(name)
	return flags, a.sign(name, template)
}

func addHosts(template *x509.Certificate, hosts []string) error {
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else if validHost.MatchString(host) {
			template.DNSNames = append(template.DNSNames, host)
		} else {
			return fmt.Errorf("%.80q is not a host's name or IP address; leave out any port", host)
		}
	}
	return nil
}

func newTemplate(name string, life time.Duration) *x509.Certificate {
	now := time.Now()
	return &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotBefore: now.Add(-clockSkew), NotAfter: now.Add(life),
		KeyUsage: x509.KeyUsageDigitalSignature, BasicConstraintsValid: true,
	}
}

func (a *Authority) paths(name string) (certificate, key string) {
	return filepath.Join(a.dir, name+".pem"), filepath.Join(a.dir, name+".key")
}

// sign uses P-256 because browsers do not take Ed25519.
func (a *Authority) sign(name string, template *x509.Certificate) error {
	certificatePath, keyPath := a.paths(name)
	for _, path := range []string{certificatePath, keyPath} {
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			return errors.Join(err, fmt.Errorf("%s is already there; to replace it, remove it first", path))
		}
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	signer := a.own
	if template.IsCA {
		signer = tls.Certificate{Leaf: template, PrivateKey: key}
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, signer.Leaf, key.Public(), signer.PrivateKey)
	if err != nil {
		return err
	}
	encodedKey, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return err
	}
	return errors.Join(writePEM(keyPath, "PRIVATE KEY", encodedKey), writePEM(certificatePath, "CERTIFICATE", certificate))
}

func writePEM(path, kind string, content []byte) error {
	return vfs.WriteFile(vfs.OS{}, path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: content}))
}
