package commands

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/apps/geofence/internal/api"
	"github.com/tandem-platform/tandem/model"
)

// kind is a kind of thing that can be added, changed, listed, shown and removed.
type kind[T any] struct {
	program
	noun       string
	collection func(*api.Client) api.Collection[T]
	id         func(*T) *string
	// flags declares those that fill in a thing. What it returns is called once they are parsed.
	flags   func(flags *pflag.FlagSet, given *T) (finish func(o output, adding bool) error)
	columns []string
	row     func(*T) []string
	details func(*T) [][]string // what only show prints; it may be nil

	sample         string // an id, for the examples
	adding, change string // examples
}

// command is the parent of the verbs. Alone, it lists.
func (k kind[T]) command(short string, more ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{
		Use: k.noun, Aliases: []string{k.noun + "s"}, Short: short, Args: noVerb,
		Example: k.adding + "\n" + k.example("list"),
	}
	command.AddCommand(k.addCommand(), k.changeCommand(), k.listCommand(), k.showCommand(), k.removeCommand())
	command.AddCommand(more...)
	return k.connect(command, k.list)
}

func noVerb(command *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var verbs []string
	for _, verb := range command.Commands() {
		verbs = append(verbs, verb.Name())
	}
	return fmt.Errorf("%s has no command %q; %s", command.CommandPath(), args[0], model.Suggest(args[0], verbs))
}

func (k kind[T]) example(words ...string) string {
	return "  geofence " + k.noun + " " + strings.Join(words, " ")
}

func (k kind[T]) addCommand() *cobra.Command {
	var given T
	command := &cobra.Command{Use: "add ID...", Aliases: []string{"create"}, Short: "Add a " + k.noun, Example: k.adding, Args: needs}
	finish := k.flags(command.Flags(), &given)
	replace := command.Flags().Bool("replace", false, "replace one that is there already")
	return k.connect(command, func(ctx context.Context, s session, ids []string) error {
		if err := finish(s.output, true); err != nil {
			return err
		}
		return each(ids, func(id string) error {
			*k.id(&given) = id
			if *replace {
				return k.report(s, "Saved")(k.collection(s.Client).Put(ctx, id, &given))
			}
			err := k.report(s, "Added")(k.collection(s.Client).Add(ctx, &given))
			if statusOf(err) == http.StatusConflict {
				err = fmt.Errorf("%w; use \"geofence %s change\", or --replace", err, k.noun)
			}
			return err
		})
	})
}

func (k kind[T]) changeCommand() *cobra.Command {
	var given T
	command := &cobra.Command{
		Use: "change ID...", Aliases: []string{"update", "edit", "set"}, Short: "Change what the flags give, and keep the rest", Example: k.change, Args: needs,
	}
	finish := k.flags(command.Flags(), &given)
	return k.connect(command, func(ctx context.Context, s session, ids []string) error {
		if err := finish(s.output, false); err != nil {
			return err
		} else if reflect.ValueOf(given).IsZero() {
			return errors.New("give a flag to say what to change; for example:\n" + k.change)
		}
		return each(ids, func(id string) error { return k.report(s, "Changed")(k.collection(s.Client).Change(ctx, id, &given)) })
	})
}

// report returns what prints the result of a request.
func (k kind[T]) report(s session, done string) func(*T, error) error {
	return func(thing *T, err error) error {
		if err != nil {
			return err
		}
		return show(s.output, thing, line("%s the %s %s.", done, k.noun, *k.id(thing)))
	}
}

func (k kind[T]) listCommand() *cobra.Command {
	return k.connect(&cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "List the " + k.noun + "s", Args: cobra.NoArgs,
		Example: k.example("list") + "\n" + k.example("list --json"),
	}, k.list)
}

func (k kind[T]) list(ctx context.Context, s session, _ []string) error {
	things, err := k.collection(s.Client).List(ctx)
	if err != nil {
		return err
	} else if len(things) == 0 && !s.json {
		s.remark("There are no %ss.", k.noun)
		return nil
	}
	slices.SortFunc(things, func(a, b T) int { return strings.Compare(*k.id(&a), *k.id(&b)) })
	rows := [][]string{strings.Split(strings.ToUpper(strings.Join(k.columns, ",")), ",")}
	for i := range things {
		rows = append(rows, k.row(&things[i]))
	}
	return show(s.output, things, rows...)
}

func (k kind[T]) showCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "show ID", Aliases: []string{"get"}, Short: "Show one " + k.noun, Args: needs,
		Example: k.example("show", k.sample) + "\n" + k.example("show", k.sample, "--json"),
	}
	return k.connect(command, func(ctx context.Context, s session, ids []string) error {
		thing, err := k.collection(s.Client).Get(ctx, ids[0])
		if err != nil {
			return err
		}
		var rows [][]string
		for i, cell := range k.row(thing) {
			rows = append(rows, []string{k.columns[i], cell})
		}
		if k.details != nil {
			rows = append(rows, k.details(thing)...)
		}
		return show(s.output, thing, rows...)
	})
}

func (k kind[T]) removeCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "remove ID...", Aliases: []string{"rm", "delete"}, Short: "Remove a " + k.noun, Example: k.example("remove", k.sample), Args: needs,
	}
	return k.connect(command, func(ctx context.Context, s session, ids []string) error {
		return each(ids, func(id string) error {
			if err := k.collection(s.Client).Remove(ctx, id); err != nil || s.json {
				return err
			}
			return s.table(line("Removed the %s %s.", k.noun, id))
		})
	})
}
