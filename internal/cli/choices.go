package cli

import (
	"cmp"
	"errors"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"transport/internal/entity"
	"transport/internal/fault"
	"transport/internal/plan"
)

// choiceFlags have no variables, so that nothing is chosen or consented to unseen.
type choiceFlags struct {
	plan.Choices
	maps []string
	file string
}

// decision is a flag that takes overwrite or skip.
type decision struct{ value *plan.Decision }

func (d decision) Type() string   { return "overwrite|skip" }
func (d decision) String() string { return string(*d.value) }

func (d decision) Set(text string) error {
	if *d.value = plan.Decision(text); *d.value != plan.Overwrite && *d.value != plan.Skip {
		return errors.New("it must be overwrite or skip")
	}
	return nil
}

func (c *choiceFlags) undoFlags(command *cobra.Command) {
	f := command.Flags()
	f.BoolVar(&c.AllowDeletes, "allow-deletes", false, "consent to the rows that the plan deletes")
	f.StringVar(&c.file, "choices", "", "a `FILE` of choices, to which the flags add")
}

func (c *choiceFlags) importFlags(command *cobra.Command) {
	c.undoFlags(command)
	f := command.Flags()
	f.StringArrayVar(&c.maps, "map", nil, "map a row of the bundle to one here, as `TABLE:FROM=TO`")
	f.BoolVar(&c.CreateMissing, "create-missing", false, "create the mapped rows that have no match")
	f.Var(decision{&c.OnConflict}, "on-conflict", "what to do with each entity that exists and differs")
	f.Var(decision{&c.OnDrift}, "on-drift", "what to do with each entity that was changed here since its last import")
	f.BoolVar(&c.OverwriteSecrets, "overwrite-secrets", false, "let the bundle's secrets replace existing ones")
	f.BoolVar(&c.RememberedMappings, "remembered-mappings", false, "use the mappings last chosen for this source")
}

func (c *choiceFlags) read() (plan.Choices, error) {
	all, err := readChoices(c.file)
	if err != nil {
		return all, err
	}
	all.OnConflict, all.OnDrift = cmp.Or(c.OnConflict, all.OnConflict), cmp.Or(c.OnDrift, all.OnDrift)
	all.CreateMissing, all.AllowDeletes = all.CreateMissing || c.CreateMissing, all.AllowDeletes || c.AllowDeletes
	all.OverwriteSecrets, all.RememberedMappings = all.OverwriteSecrets || c.OverwriteSecrets, all.RememberedMappings || c.RememberedMappings
	var mappings []plan.MappingChoice
	for _, text := range c.maps {
		m, err := parseMap(text)
		if err != nil {
			return all, err
		}
		all.Map(plan.MappingChoice{Table: m.Table, From: m.From}) // the flag replaces the file's
		mappings = append(mappings, m)
	}
	all.Mappings = append(all.Mappings, mappings...)
	return all, nil
}

func parseMap(text string) (plan.MappingChoice, error) {
	table, pair, _ := strings.Cut(text, ":")
	from, to, ok := entity.CutPair(pair)
	if !ok || table == "" {
		return plan.MappingChoice{}, fault.New(fault.Usage, `--map “%s” must be TABLE:FROM=TO, as in “site:Test bench=North works”. Write \= for an equals sign in a key.`, text)
	}
	fromKey, fromErr := entity.ParseKey(from)
	toKey, toErr := entity.ParseKey(to)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return plan.MappingChoice{}, fault.New(fault.Usage, "--map “%s” cannot be read: %v.", text, err)
	}
	return plan.MappingChoice{Table: table, From: fromKey, To: toKey}, nil
}

// readChoices reads a choices file, and the secret files that it names beside itself.
func readChoices(path string) (plan.Choices, error) {
	if path == "" {
		return plan.Choices{Version: plan.ChoicesVersion}, nil
	}
	data, err := readFile("choices file", path)
	if err != nil {
		return plan.Choices{}, err
	}
	defer clear(data)
	choices, err := plan.ParseChoices(path, data)
	if err != nil {
		return choices, err
	}
	for _, v := range choices.Values {
		for column, secret := range v.Secrets {
			if secret.File == "" {
				continue
			}
			if !filepath.IsAbs(secret.File) {
				secret.File = filepath.Join(filepath.Dir(path), secret.File)
			}
			text, err := readSecret("secret", secret.File)
			if err != nil {
				return choices, err
			}
			v.Secrets[column] = plan.SecretValue{Value: plan.SecretText(text)}
		}
	}
	return choices, nil
}
