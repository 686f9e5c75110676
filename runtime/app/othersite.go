package app

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/journal"
)

type siteOptions struct {
	otherSite   []string
	standby     bool
	siteHoldMiB int64
}

func (o *siteOptions) addSiteFlags(flags *pflag.FlagSet) {
	flags.StringSliceVar(&o.otherSite, "other-site", nil, "the --listen addresses of the other site's nodes, as `ADDR,ADDR`; both sites need it")
	flags.BoolVar(&o.standby, "standby", false, "if the folder is empty, wait to follow the other site; after that, \"tandem site\" changes the roles")
	flags.Int64Var(&o.siteHoldMiB, "site-hold-mib", journal.DefaultHoldBytes>>20, "the most journal to keep for a standby site that is behind, in `MiB`; past it, that is sent a snapshot")
}

func (o *siteOptions) resolveSite() (err error) {
	switch {
	case o.standby && len(o.otherSite) == 0:
		return errors.New("--standby needs --other-site")
	case len(o.otherSite) > 2:
		return errors.New("--other-site takes the addresses of one node, or of a pair")
	case o.siteHoldMiB < 1 || o.siteHoldMiB > maxHistoryMiB:
		return fmt.Errorf("--site-hold-mib must be from 1 to %d", maxHistoryMiB)
	}
	for i, address := range o.otherSite {
		if o.otherSite[i], err = parseAddress(strings.TrimSpace(address)); err != nil {
			return fmt.Errorf("--other-site: %w", err)
		}
	}
	return nil
}
