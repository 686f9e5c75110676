package register

import (
	"crypto/tls"
	"errors"
	"fmt"
	"strings"

	"github.com/tandem-platform/tandem/internal/vfs"
	"github.com/tandem-platform/tandem/transport/secure"
)

const maxPasswordBytes = 1 << 10

// EtcdAccess is how a node knows etcd, and proves itself to it. The files are
// read at each connection or login, so they can be replaced while it runs.
type EtcdAccess struct {
	CA        string // without it there is no TLS
	Cert, Key string

	User, PasswordFile string
}

func (a EtcdAccess) check() error {
	switch {
	case (a.User == "") != (a.PasswordFile == ""):
		return errors.New("--etcd-user and --etcd-password-file go together")
	case a.Cert != "" && a.CA == "":
		return errors.New("--etcd-cert needs --etcd-ca")
	}
	_, err := a.credentials()
	if err == nil && a.User != "" {
		_, err = a.password()
	}
	return err
}

func (a EtcdAccess) credentials() (secure.Credentials, error) {
	credentials, err := (&secure.Flags{CA: a.CA, Cert: a.Cert, Key: a.Key}).Client()
	if err != nil {
		return credentials, errors.New(strings.ReplaceAll(err.Error(), "--tls-", "--etcd-"))
	}
	if credentials.TLS != nil {
		credentials.TLS.MinVersion = tls.VersionTLS12 // the most that etcd 3.4.16 speaks
	}
	return credentials, nil
}

func (a EtcdAccess) password() (string, error) {
	text, err := vfs.ReadStart(a.PasswordFile, maxPasswordBytes+1)
	if err != nil {
		return "", fmt.Errorf("--etcd-password-file: %w", err)
	}
	password := strings.TrimRight(strings.TrimPrefix(string(text), "\ufeff"), "\r\n")
	if password == "" || len(text) > maxPasswordBytes {
		return "", fmt.Errorf("--etcd-password-file: %s must hold a password of 1 to %d bytes", a.PasswordFile, maxPasswordBytes)
	}
	return password, nil
}
