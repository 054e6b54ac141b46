package api

import "transport/internal/plan"

// ByPlaceAdvice goes with the secrets that stay with a row of a list which was paired by its place alone.
const ByPlaceAdvice = "Each is kept in a row that was paired by its place alone, and that may now stand for " +
	"something else. Check that the secret still belongs there."

// SplitSecrets tells the secrets that differ from the bundle's from those that are listed for their row's pairing.
func SplitSecrets(secrets []plan.Secret) (differing, byPlace []plan.Secret) {
	for _, secret := range secrets {
		if secret.ByPlace {
			byPlace = append(byPlace, secret)
		} else {
			differing = append(differing, secret)
		}
	}
	return differing, byPlace
}
