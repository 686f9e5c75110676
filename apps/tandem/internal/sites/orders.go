package sites

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/runtime/admin"
)

const (
	takeOverTimeout = 15 * time.Second
	pollInterval    = 20 * time.Millisecond
)

// clusters groups the nodes that answer by their data.
func (o Operator) clusters(ctx context.Context) (clusters [][]sighting, _ error) {
	var silence error
	for _, s := range o.survey(ctx) {
		if s.err != nil {
			silence = errors.Join(silence, s.err)
		} else if i := slices.IndexFunc(clusters, func(c []sighting) bool { return c[0].Cluster == s.Cluster }); i < 0 {
			clusters = append(clusters, []sighting{s})
		} else if !slices.ContainsFunc(clusters[i], func(twin sighting) bool { return twin.node.Address == s.node.Address }) {
			clusters[i] = append(clusters[i], s)
		}
	}
	if len(clusters) == 0 {
		return nil, silence
	} else if silence != nil {
		fmt.Fprintln(o.Notices, silence)
	}
	return clusters, nil
}

func having(role admin.Role, nodes []sighting) []sighting {
	return slices.DeleteFunc(slices.Clone(nodes), func(s sighting) bool { return s.Role != role })
}

// each gives an order to one node of every cluster, unless there is any for which none can be chosen.
func (o Operator) each(ctx context.Context, choose func([]sighting) (sighting, error), order func(context.Context, sighting) error) error {
	clusters, err := o.clusters(ctx)
	var chosen []sighting
	for _, nodes := range clusters {
		one, unfit := choose(nodes)
		chosen, err = append(chosen, one), errors.Join(err, unfit)
	}
	if err != nil {
		return err
	}
	for _, one := range chosen {
		err = errors.Join(err, order(ctx, one))
	}
	return err
}

// Switch makes each cluster's sites trade places.
func (o Operator) Switch(ctx context.Context) error {
	return o.each(ctx, func(nodes []sighting) (sighting, error) {
		if primaries := having(admin.Primary, nodes); len(primaries) > 0 {
			return primaries[0], nil
		}
		return sighting{}, fmt.Errorf("%s: no node given of its cluster is the primary; give the primary site's nodes", nodes[0].node)
	}, o.switchFrom)
}

func (o Operator) switchFrom(ctx context.Context, primary sighting) error {
	if err := primary.node.SwitchSite(ctx); err != nil {
		return err
	}
	for deadline := time.Now().Add(takeOverTimeout); ctx.Err() == nil && time.Now().Before(deadline); time.Sleep(pollInterval) {
		if now, err := primary.node.Status(ctx); err == nil && now.Site != nil && now.Site.Standby && now.Site.Linked {
			_, err := fmt.Fprintf(o.Out, "%s: %s now follows the other site, which took over with every record\n", primary.Model, primary.node)
			return err
		}
	}
	return fmt.Errorf(`%s has stepped down, and has not heard the other site take over. Nothing is lost: if "tandem site status" shows no primary, promote either site`, primary.node)
}

// Promote makes each cluster's standby site the primary.
func (o Operator) Promote(ctx context.Context) error {
	return o.each(ctx, func(nodes []sighting) (sighting, error) {
		switch primaries, standbys := having(admin.Primary, nodes), having(admin.Standby, nodes); {
		case len(primaries) > 0:
			return sighting{}, fmt.Errorf(`%s is running as the primary; stop it first, or use "tandem site switch"`, primaries[0].node)
		case len(standbys) == 0:
			return sighting{}, fmt.Errorf("%s: no node given of its cluster leads a standby site", nodes[0].node)
		case len(standbys) > 1:
			return sighting{}, fmt.Errorf("both %s and %s lead a standby site; give the nodes of only one", standbys[0].node, standbys[1].node)
		default:
			return standbys[0], nil
		}
	}, o.promote)
}

func (o Operator) promote(ctx context.Context, standby sighting) error {
	p, err := standby.node.PromoteSite(ctx)
	if err != nil {
		return err
	}
	known := "This node has not heard from it since it began to lead, so how much is not known."
	if p.TheirRecord > 0 {
		known = fmt.Sprintf("When last heard, %d s ago, it had got to record %d, and it may have gone on.", p.SilenceSeconds, max(p.TheirRecord, p.Record))
	}
	_, err = fmt.Fprintf(o.Out, "%s: %s is now the primary, from record %d, made at %s.\nWhatever the other site acked after that is missing here. %s\n",
		standby.Model, standby.node, p.Record, p.RecordTime.Format(time.RFC3339Nano), known)
	return err
}
