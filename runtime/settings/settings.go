// Package settings fills a program's flags from the command line, the environment and one YAML file, in
// that order of precedence. Most programs declare their flags with pflag, and then call [Parse].
//
// With the prefix TANDEM, the flag --log-level can also be set as the variable TANDEM_LOG_LEVEL, or as
// the key log-level in the file that --config names. Every flag that the program declares works in this
// way; --config is the only flag that this package adds.
package settings

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/tandem-platform/tandem/model"
)

const (
	configFlag       = "config"
	originAnnotation = "settings.origin"
)

// AddTo declares --config.
func AddTo(flags *pflag.FlagSet) {
	flags.String(configFlag, "", "a YAML `FILE` whose keys are these flags' names; flags and the environment override it")
}

// Parse declares --config, parses args, and calls Fill.
func Parse(flags *pflag.FlagSet, args []string, prefix string) error {
	AddTo(flags)
	if err := flags.Parse(args); err != nil {
		return Suggest(flags, err)
	}
	return Fill(flags, prefix)
}

// Fill sets the flags that the command line left unset. It takes values from the environment first and
// then, if [AddTo] was called, from the --config file.
func Fill(flags *pflag.FlagSet, prefix string) error {
	if err := fillFromEnvironment(flags, prefix+"_"); err != nil {
		return err
	}
	if config := flags.Lookup(configFlag); config != nil && config.Value.String() != "" {
		return fillFromFile(flags, config.Value.String())
	}
	return nil
}

// Suggest adds "did you mean", with the closest declared flag, to pflag's error for an unknown flag.
func Suggest(flags *pflag.FlagSet, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok || unknown.GetSpecifiedShortnames() != "" {
		return err
	}
	return fmt.Errorf("%w; %s", err, model.Suggest("--"+unknown.GetSpecifiedName(), names(flags, "--")))
}

var flagInText = regexp.MustCompile(`--[a-z0-9-]+`)

// Explain adds to an error, for each flag that the error names, the variable or the file that set the
// flag. It says nothing of flags set on the command line. Use it on the errors from the checks that a
// program makes after [Fill].
func Explain(flags *pflag.FlagSet, err error) error {
	if err == nil {
		return nil
	}
	var origins []string
	for _, name := range flagInText.FindAllString(err.Error(), -1) {
		if flag := flags.Lookup(name[2:]); flag != nil && flag.Annotations[originAnnotation] != nil {
			origins = append(origins, name+" is from "+flag.Annotations[originAnnotation][0])
		}
	}
	if len(origins) == 0 {
		return err
	}
	slices.Sort(origins)
	return fmt.Errorf("%w (%s)", err, strings.Join(slices.Compact(origins), "; "))
}

// settable leaves out --help, which cobra declares as a flag like any other.
func settable(flags *pflag.FlagSet) (all []*pflag.Flag) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Name != "help" && flag.Name != "version" {
			all = append(all, flag)
		}
	})
	return all
}

func names(flags *pflag.FlagSet, prefix string) (all []string) {
	for _, flag := range settable(flags) {
		if !flag.Hidden {
			all = append(all, prefix+flag.Name)
		}
	}
	return all
}

func repeats(flag *pflag.Flag) bool {
	_, isSlice := flag.Value.(pflag.SliceValue)
	return isSlice
}

var truths = map[string]string{"yes": "true", "on": "true", "no": "false", "off": "false"}

func set(flags *pflag.FlagSet, flag *pflag.Flag, value, origin string) error {
	if truth, ok := truths[strings.ToLower(value)]; ok && flag.Value.Type() == "bool" {
		value = truth
	}
	if err := flags.Set(flag.Name, value); err != nil {
		return fmt.Errorf("%s: %w", origin, err)
	}
	return flags.SetAnnotation(flag.Name, originAnnotation, []string{origin})
}
