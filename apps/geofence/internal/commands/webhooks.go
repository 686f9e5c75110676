package commands

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/apps/geofence/internal/api"
	"github.com/tandem-platform/tandem/internal/vfs"
)

// maxSecretBytes is over the server's limit, so that one too long is refused, and not cut.
const maxSecretBytes = 16 << 10

func webhookCommand(p program) *cobra.Command {
	return kind[api.Webhook]{
		program: p, noun: "webhook", collection: (*api.Client).Webhooks, id: func(w *api.Webhook) *string { return &w.ID },
		flags: webhookFlags, row: webhookRow, columns: []string{"Webhook", "URL", "Events", "Signed", "Waiting", "Missed", "Trouble", "Groups"},
		sample: "dispatch",
		adding: "  geofence webhook add dispatch --url http://localhost:9000/alerts\n" +
			"  geofence webhook add safety --url https://example.com/hook --event speeding,silent --secret-file secret.txt",
		change: "  geofence webhook change dispatch --event left_route,returned",
	}.command("Add, change, list and remove the addresses that alerts are posted to")
}

func webhookFlags(flags *pflag.FlagSet, hook *api.Webhook) func(output, bool) error {
	flags.StringVar(&hook.URL, "url", "", "the `URL` to post each alert to")
	flags.StringSliceVar(&hook.Events, "event", nil, "post only these `EVENTS`, separated by commas; \"\" for all")
	groupsFlag(flags, &hook.Groups, "post only the alerts of vehicles in these `GROUPS`, separated by commas; \"\" for all")
	optional(flags, &hook.Secret, readSecret, "secret-file", "sign requests with the secret in `FILE`; \"\" for none")
	return func(_ output, adding bool) error {
		if adding && hook.URL == "" {
			return errors.New("--url is missing")
		}
		return nil
	}
}

func readSecret(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	data, err := vfs.ReadStart(path, maxSecretBytes)
	secret := strings.TrimSpace(strings.TrimPrefix(string(data), "\ufeff"))
	if err == nil && secret == "" {
		err = fmt.Errorf("%s is empty", path)
	}
	return secret, err
}

func webhookRow(hook *api.Webhook) []string {
	signed := "no"
	if hook.Signed {
		signed = "yes"
	}
	return []string{hook.ID, hook.URL, cmp.Or(strings.Join(hook.Events, ","), "all"), signed, number(&hook.Waiting), number(&hook.Missed), hook.Trouble, groupsCell(hook.Groups)}
}
