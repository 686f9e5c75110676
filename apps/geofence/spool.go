package main

import (
	"errors"
	"fmt"

	"github.com/spf13/pflag"
)

const maxSpoolMiB = 64 << 10

// spoolFlags give a gateway a spool.
type spoolFlags struct {
	dir string
	mib int64
}

func (f *spoolFlags) addTo(flags *pflag.FlagSet) {
	flags.StringVar(&f.dir, "spool", "", "answer devices once their fixes are fsynced in `DIR`, and deliver those whenever the processor is in reach")
	flags.Int64Var(&f.mib, "spool-mib", 1024, "the most disk that the spool may take, in `MiB`")
}

func (f *spoolFlags) check(ports gatewayPorts) error {
	switch {
	case f.mib < 1 || f.mib > maxSpoolMiB:
		return fmt.Errorf("--spool-mib must be from 1 to %d, not %d", maxSpoolMiB, f.mib)
	case f.dir == "":
		return nil
	case ports.register:
		return errors.New("--spool and --register do not go together: a device is answered before the processor can tell that it is unknown")
	case !ports.takesDevices():
		return errors.New("--spool is for --devices, --mqtt and --gtfs-realtime; programs that send to --listen keep their own spools")
	}
	return nil
}
