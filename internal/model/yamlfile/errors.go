package yamlfile

import (
	"errors"
	"fmt"
)

// MaxErrors is how many are shown of a list.
const MaxErrors = 10

// JoinSome is errors.Join for a list that a file can make as long as it likes.
func JoinSome(errs ...error) error {
	all := flatten(errs)
	if len(all) > MaxErrors {
		all = append(all[:MaxErrors], errMore)
	}
	return errors.Join(all...)
}

var errMore = fmt.Errorf("and more; only the first %d mistakes are shown", MaxErrors)

func flatten(errs []error) (all []error) {
	for _, err := range errs {
		if joined, isList := err.(interface{ Unwrap() []error }); isList {
			all = append(all, flatten(joined.Unwrap())...)
		} else if err != nil {
			all = append(all, err)
		}
	}
	return all
}
