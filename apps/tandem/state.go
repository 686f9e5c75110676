package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/transport/secure"
	"github.com/tandem-platform/tandem/transport/shard"
)

const rowsPerPage = 10_000

// shardRow is a line of "tandem state".
type shardRow struct {
	Shard int `json:"shard"`
	admin.Row
}

// stateSearch goes through the shards in turn.
type stateSearch struct {
	admin.Search
	layout      shard.Layout
	credentials secure.Credentials
	shard       int
	left        int // rows
}

func searchCommand() *cobra.Command {
	var s stateSearch
	const short = "Search the live state of every shard, by path and conditions"
	command := &cobra.Command{
		Use: "state ADMIN_ADDR,ADMIN_ADDR[/ADMIN_ADDR,ADMIN_ADDR]... [PATH]", Short: short, Args: cobra.RangeArgs(1, 2),
		Long: short + `.

In PATH, * stands for any key. Each row is a line of JSON, in no particular order.
The app runs on meanwhile, so the rows are not all of one moment.`,
		Example: "  tandem state :7411,:7412/:7413,:7414 'accounts/*' --where 'available<0'",
	}
	command.Flags().StringArrayVar(&s.Where, "where", nil, "a `CONDITION` on each row, such as 'available<0' or 'owner.city=Oslo'; may be repeated")
	command.Flags().IntVar(&s.left, "limit", 1000, "stop after `N` rows, and say how to go on")
	from := command.Flags().String("from", "0:0", "go on from the `PLACE` at which an earlier run stopped")
	readCredentials := credentialFlags(command)
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		s.Path = strings.Join(args[1:], "")
		if s.layout, err = shard.ParseLayout(args[0]); err != nil {
			return err
		}
		if _, err := fmt.Sscanf(*from, "%d:%d", &s.shard, &s.From); err != nil || s.shard < 0 || s.shard >= len(s.layout) {
			return fmt.Errorf("--from: %.40q is not a place that this command has printed", *from)
		}
		if s.left < 1 {
			return errors.New("--limit must be at least 1")
		}
		if s.credentials, err = readCredentials(); err != nil {
			return err
		}
		for s.shard < len(s.layout) && s.left > 0 && err == nil {
			err = s.printPage(command.Context(), printLines[shardRow](command))
		}
		if s.shard < len(s.layout) && (err == nil || s.shard > 0 || s.From > 0) {
			fmt.Fprintf(command.ErrOrStderr(), "There may be more. To go on, add --from %d:%d\n", s.shard, s.From)
		}
		return err
	}
	return command
}

func (s *stateSearch) printPage(ctx context.Context, show func(shardRow) error) error {
	node, err := s.idlestNode(ctx)
	if err != nil {
		return err
	}
	s.Limit = min(s.left, rowsPerPage)
	page, err := node.State(ctx, s.Search)
	if err != nil {
		return err
	}
	for _, row := range page.Rows {
		if err := show(shardRow{s.shard, row}); err != nil {
			return err
		}
	}
	s.left -= len(page.Rows)
	s.From = page.Next
	if page.Next == 0 {
		s.shard++
	}
	return nil
}

// idlestNode returns the shard's backup, or else its leader. A search that left out a shard would mislead, so it checks the layout too.
func (s *stateSearch) idlestNode(ctx context.Context) (chosen admin.Node, err error) {
	failures := []error{fmt.Errorf("no node of shard %d is in sync", s.shard)}
	for _, address := range s.layout[s.shard] {
		node := admin.Node{Address: address, Credentials: s.credentials}
		asking, cancel := context.WithTimeout(ctx, dialTimeout)
		status, err := node.Status(asking)
		cancel()
		switch {
		case err != nil:
			failures = append(failures, err)
		case status.Shard != s.shard || max(status.Shards, 1) != len(s.layout):
			return node, fmt.Errorf("%s is shard %d of %d; give every shard's addresses in order, with / between shards", address, status.Shard, status.Shards)
		case status.Role == admin.Backup:
			return node, nil
		case status.Role == admin.Primary, status.Role == admin.Standby:
			chosen = node
		}
	}
	if chosen.Address == "" {
		return chosen, errors.Join(failures...)
	}
	return chosen, nil
}
