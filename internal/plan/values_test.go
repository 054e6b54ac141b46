package plan_test

import (
	"testing"

	"transport/internal/entity"
	"transport/internal/plan"
	"transport/test/plantest"
)

func TestOnlyASecretThatIsReplacedIsZeroed(t *testing.T) {
	pin := plan.Setting{Table: "device", Key: entity.KeyOf("P1"), Column: "pin"}
	token := plan.Setting{Table: "device", Key: entity.KeyOf("P1"), Column: "token"}
	oldPin, newPin, keptToken := plan.SecretText("old"), plan.SecretText("new"), plan.SecretText("kept")
	var choices plan.Choices
	choices.SetSecret(pin, oldPin)
	choices.SetSecret(token, keptToken)
	choices.SetSecret(pin, newPin)
	plantest.Same(t,
		[]string{string(oldPin), string(choices.Values[0].Secrets["pin"].Value), string(keptToken)},
		[]string{"\x00\x00\x00", "new", "kept"})
}
