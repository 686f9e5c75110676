// Package commands is the administrators' command line, a client of the REST API.
package commands

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/apps/geofence/internal/api"
	"github.com/tandem-platform/tandem/apps/internal/cli"
	"github.com/tandem-platform/tandem/internal/printable"
	"github.com/tandem-platform/tandem/runtime/settings"
	"github.com/tandem-platform/tandem/transport/secure"
)

// All returns the commands, which talk to a server unless they are given another.
func All(server string) []*cobra.Command {
	p := program{server}
	return []*cobra.Command{
		vehicleCommand(p), routeCommand(p), zoneCommand(p), groupCommand(p), assignCommand(p), unassignCommand(p), assignmentsCommand(p),
		alertsCommand(p), trackCommand(p), reportCommand(p), webhookCommand(p), settingsCommand(p), statusCommand(p),
	}
}

type program struct{ defaultServer string }

// session is what one command has to work with.
type session struct {
	*api.Client
	output
}

type action func(ctx context.Context, s session, args []string) error

// connect makes a command of an action. Call it after declaring the command's own flags, which the help lists first.
func (p program) connect(command *cobra.Command, act action) *cobra.Command {
	var security secure.Flags
	// Only these come from the environment: a stray GEOFENCE_ROUTE must not change a vehicle.
	connection := pflag.NewFlagSet("", pflag.ContinueOnError)
	connection.SortFlags, command.Flags().SortFlags = false, false
	server := connection.String("server", p.defaultServer, "`URL` of the web page and API, or HOST:PORT; also GEOFENCE_SERVER")
	security.AddClientFlags(connection)
	asJSON := command.Flags().Bool("json", false, "print JSON, for scripts")
	command.Flags().AddFlagSet(connection)
	cli.SuggestFlags(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := settings.Fill(connection, "GEOFENCE"); err != nil {
			return err
		}
		client, err := newClient(*server, security)
		if err != nil {
			return settings.Explain(connection, err)
		}
		defer client.Close()
		return advise(act(command.Context(), session{client, output{command.OutOrStdout(), command.ErrOrStderr(), *asJSON}}, args))
	}
	return command
}

func newClient(server string, security secure.Flags) (*api.Client, error) {
	credentials, err := security.Client()
	if err != nil {
		return nil, err
	}
	client, err := api.NewClient(server, credentials)
	if err != nil {
		return nil, fmt.Errorf("--server: %w", err)
	}
	return client, nil
}

func statusOf(err error) int {
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		return refusal.Status
	}
	return 0
}

// advise adds what to do about an error.
func advise(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, api.ErrUnreachable):
		err = fmt.Errorf("%w\nStart the server with \"geofence serve\", or say where it is with --server or GEOFENCE_SERVER", err)
	case statusOf(err) == http.StatusUnauthorized:
		err = fmt.Errorf("%w\nGive a token with --token-file or GEOFENCE_TOKEN_FILE", err)
	case secure.IsMismatch(err):
		err = fmt.Errorf("%w\nCheck http:// or https:// in --server, and name the server's authority with --tls-ca", err)
	}
	return printableError{err}
}

// printableError may quote a file, or a server that is not ours.
type printableError struct{ error }

func (e printableError) Unwrap() error { return e.error }

func (e printableError) Error() string {
	lines := strings.Split(e.error.Error(), "\n")
	for i, line := range lines {
		lines[i] = printable.Escape(line)
	}
	return strings.Join(lines, "\n")
}

// each goes on past a refusal of one id, but not past trouble with the server.
func each(ids []string, do func(id string) error) (all error) {
	for i, id := range ids {
		err := do(id)
		switch all = errors.Join(all, err); statusOf(err) {
		case http.StatusBadRequest, http.StatusNotFound, http.StatusConflict, http.StatusUnprocessableEntity:
		default:
			if err != nil && i+1 < len(ids) {
				return errors.Join(all, fmt.Errorf("stopped at %q, before %d more", id, len(ids)-i-1))
			}
		}
	}
	return all
}

// needs checks the count of a command's arguments against its usage, such as "add NAME...".
func needs(command *cobra.Command, args []string) error {
	switch usage := strings.Fields(command.Use)[1]; {
	case len(args) == 0:
		return fmt.Errorf("%s is missing; for example:\n%s", strings.TrimSuffix(usage, "..."), command.Example)
	case len(args) > 1 && !strings.HasSuffix(usage, "..."):
		return fmt.Errorf("%s takes one %s, not %d; put one that has spaces in quotes", command.CommandPath(), usage, len(args))
	}
	return nil
}
