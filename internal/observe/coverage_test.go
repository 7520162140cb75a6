package observe

import (
	"fmt"
	"testing"
)

func TestOnlyAnswersAreCounted(t *testing.T) {
	coverage, err := parseCoverage([]byte(`# HELP apiserver_admission_webhook_request_total Admission webhook request total
apiserver_admission_webhook_request_total{code="200",name="a",operation="CREATE",rejected="false",type="validating"} 3
apiserver_admission_webhook_request_total{code="403",name="a",operation="CREATE",rejected="true",type="validating"} 2
apiserver_admission_webhook_rejection_count{error_type="no_error",name="a",operation="CREATE",rejection_code="403",type="validating"} 2
apiserver_admission_webhook_rejection_count{error_type="calling_webhook_error",name="a",operation="UPDATE",rejection_code="404",type="validating"} 7
apiserver_admission_webhook_request_total{code="404",name="b",operation="CREATE",rejected="false",type="admit"} 4
apiserver_admission_webhook_fail_open_count{name="b",type="admit"} 4
apiserver_crd_conversion_webhook_duration_seconds_count{crd_name="c",from_version="v1",succeeded="true",to_version="v2"} 1e+06
apiserver_crd_conversion_webhook_duration_seconds_count{crd_name="c",from_version="v1",succeeded="false",to_version="v2"} 9
apiserver_request_total{code="200"} 100
process_start_time_seconds 1.70000000025e+09
`))
	if got := fmt.Sprint(coverage.Answered, coverage.FailedOpen, coverage.FailedClosed, coverage.Started.Unix()); err != nil ||
		got != "map[{conversion c CONVERT}:1000000 {validating a CREATE}:5] map[{mutating b }:4] map[{conversion c }:9 {validating a }:7] 1700000000" {
		t.Errorf("got %s, %v", got, err)
	}
}
