package cli

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// variableAnnotation is the key under which a flag has the name of its environment variable.
const variableAnnotation = "variable"

// addFlagsWithVariables adds the flags that define makes, and lets each come from an environment variable too.
func addFlagsWithVariables(command *cobra.Command, define func(*pflag.FlagSet)) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	define(flags)
	flags.VisitAll(func(flag *pflag.Flag) {
		variable := "TRANSPORT_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		flag.Annotations = map[string][]string{variableAnnotation: {variable}}
		flag.Usage += " [$" + variable + "]"
	})
	command.Flags().AddFlagSet(flags)
}

// readVariables gives flags that were left out the value of their variable.
func readVariables(flags *pflag.FlagSet) error {
	// A target named by a flag is the target, whatever the variables say of another.
	overruled := map[string]bool{
		"db":      flags.Changed("server"),
		"catalog": flags.Changed("server"),
		"server":  flags.Changed("db"),
	}
	var lastErr error
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed || overruled[flag.Name] {
			return
		}
		for _, variable := range flag.Annotations[variableAnnotation] {
			value := os.Getenv(variable)
			if value == "" {
				continue
			}
			if err := flag.Value.Set(value); err != nil {
				lastErr = errBadVariable(variable, flag.Name, err)
			}
		}
	})
	return lastErr
}

// numberFlag takes a whole number of at least one, and stores it multiplied by a unit.
type numberFlag struct {
	value *int64
	unit  int64
	// zeroIsOff allows 0 too.
	zeroIsOff bool
}

func countFlag(count *int64) numberFlag { return numberFlag{value: count, unit: 1} }

func mebibytesFlag(size *int64) numberFlag { return numberFlag{value: size, unit: 1 << 20} }

func durationFlag(duration *time.Duration, unit time.Duration) numberFlag {
	return numberFlag{value: (*int64)(duration), unit: int64(unit)}
}

func (f numberFlag) Type() string   { return "N" }
func (f numberFlag) String() string { return strconv.FormatInt(*f.value/f.unit, 10) }

func (f numberFlag) Set(text string) error {
	// Up to this number, none of the units overflows.
	const largest = 100_000_000
	var least int64 = 1
	if f.zeroIsOff {
		least = 0
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < least || n > largest {
		return fmt.Errorf("it must be a whole number from %d to %d", least, largest)
	}
	*f.value = n * f.unit
	return nil
}
