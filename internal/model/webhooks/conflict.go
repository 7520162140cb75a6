package webhooks

// LeaveFieldOut is the remedy for a field that both the package and something on the cluster write.
const LeaveFieldOut = "Leave the field out of the package, since something else writes it at run time. An empty value declares it too, and so does one that a template has looked up."

// FieldConflict is a server-side apply that was refused, because somebody else has changed a field that the package declares.
type FieldConflict struct{ Err error }

func (c FieldConflict) Error() string { return c.Err.Error() }

func (c FieldConflict) Unwrap() error { return c.Err }
