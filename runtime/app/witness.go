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

type witnessOptions struct{ witness string }

func (o *witnessOptions) addWitnessFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.witness, "witness", "", "`ADDR` of \"tandem witness\", or file:DIR for a pair on one host (default: a folder called witness, beside --data)")
}

func (o *options) resolvePair() (err error) {
	if o.peer == "" {
		if o.witness != "" {
			return errors.New("--witness needs --peer")
		}
		return nil
	}
	if o.peer, err = parseAddress(o.peer); err != nil {
		return fmt.Errorf("--peer: %w", err)
	}
	switch {
	case o.witness == "" && !secure.IsLoopback(o.peer):
		return errors.New(`a peer on another host needs --witness, the address of "tandem witness" on a third`)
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

func (o *options) openWitness(pair string, security *secure.Server) (register.Register, error) {
	if err := register.CheckName(pair); err != nil {
		return nil, fmt.Errorf("--pair: %w", err)
	}
	if dir, isFile := strings.CutPrefix(o.witness, filePrefix); isFile {
		return register.NewFile(dir, pair), nil
	}
	return register.NewRemote(o.witness, pair, security.Calling(secure.KindWitness, "")), nil
}
