package app

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/runtime/internal/register"
	"github.com/tandem-platform/tandem/transport/secure"
)

const filePrefix = "file:"

type witnessOptions struct {
	witness    string
	etcd       register.EtcdURL // if witness is one
	etcdAccess register.EtcdAccess
}

func (o *witnessOptions) addWitnessFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.witness, "witness", "", "`ADDR` of \"tandem witness\", etcd://HOST,HOST,HOST/PREFIX, or file:DIR for a pair on one host (default: a folder called witness, beside --data)")
	flags.StringVar(&o.etcdAccess.CA, "etcd-ca", "", "reach etcd by TLS, trusting the authorities in this PEM `FILE`")
	flags.StringVar(&o.etcdAccess.Cert, "etcd-cert", "", "the certificate to show etcd, a PEM `FILE`")
	flags.StringVar(&o.etcdAccess.Key, "etcd-key", "", "the private key of --etcd-cert, a PEM `FILE`")
	flags.StringVar(&o.etcdAccess.User, "etcd-user", "", "the `NAME` with which to log in to etcd")
	flags.StringVar(&o.etcdAccess.PasswordFile, "etcd-password-file", "", "a `FILE` that holds the password of --etcd-user")
}

func (o *options) resolvePair() (err error) {
	usesEtcd := strings.HasPrefix(o.witness, register.EtcdScheme)
	if !usesEtcd && o.etcdAccess != (register.EtcdAccess{}) {
		return errors.New("the flags for etcd need --witness etcd://HOST,HOST,HOST/PREFIX")
	}
	if o.peer == "" {
		if o.witness != "" {
			return errors.New("--witness needs --peer")
		}
		return nil
	}
	if o.peer, err = choosePeer(o.peer, o.listen); err != nil {
		return fmt.Errorf("--peer: %w", err)
	}
	switch {
	case usesEtcd:
		return o.resolveEtcd()
	case strings.Contains(o.witness, "://") && !strings.HasPrefix(o.witness, filePrefix):
		return errors.New("--witness: the only URL that it takes is etcd://HOST,HOST,HOST/PREFIX; for TLS, add --etcd-ca")
	case o.witness == "" && !secure.IsLoopback(o.peer):
		return errors.New(`a peer on another host needs --witness, the address of "tandem witness" on a third or of etcd`)
	case o.witness == "":
		data, err := filepath.Abs(o.data)
		o.witness = filePrefix + filepath.Join(filepath.Dir(data), "witness")
		return err
	case o.witness == filePrefix:
		return errors.New("--witness: file: must be followed by a folder")
	case !strings.HasPrefix(o.witness, filePrefix):
		if o.witness, err = parseAddress(o.witness); err != nil {
			return fmt.Errorf("--witness: %w, or file:DIR", err)
		}
	}
	return nil
}

func (o *options) resolveEtcd() (err error) {
	if o.etcd, err = register.ParseEtcdURL(o.witness); err != nil {
		return fmt.Errorf("--witness: %w", err)
	}
	for _, member := range o.etcd.Members {
		if o.etcdAccess.CA == "" && !o.security.Insecure && !secure.IsLoopback(member) {
			return fmt.Errorf("--witness: %s is beyond loopback, and whoever answers for it decides who leads: give --etcd-ca, or --insecure if you trust the network", member)
		}
	}
	return nil
}

func (o *options) openWitness(pair string, security *secure.Server) (register.Register, error) {
	if err := register.CheckName(pair); err != nil {
		return nil, fmt.Errorf("--pair: %w", err)
	}
	if o.etcd.Members != nil {
		etcd, err := register.NewEtcd(o.etcd, pair, o.etcdAccess)
		if err != nil {
			return nil, err
		}
		return register.NewProbed(etcd), nil
	}
	if dir, isFile := strings.CutPrefix(o.witness, filePrefix); isFile {
		return register.NewProbed(register.NewFile(dir, pair)), nil
	}
	return register.NewProbed(register.NewRemote(o.witness, pair, security.Calling(secure.KindWitness, ""))), nil
}
