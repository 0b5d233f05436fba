# promtool test rules alerts_test.yaml.
rule_files: [alerts.yaml]
tests:
  - name: one replica goes, and then the other
    interval: 1m
    input_series:
      - {series: 'up{job="reeve", instance="a"}', values: 0x60}
      - {series: 'up{job="reeve", instance="b"}', values: 1x29 0x30}
      - {series: 'reeve_controller_state{job="reeve", instance="b", controller="c", state="running"}', values: 1x29 stale}
      - {series: 'up{job="other", instance="c"}', values: 1x60}
    alert_rule_test:
      - {alertname: ReeveReplicaDown, eval_time: 14m}
      - alertname: ReeveReplicaDown
        eval_time: 29m
        exp_alerts:
          - exp_labels: {severity: warning, job: reeve, instance: a}
            exp_annotations: {summary: The replica of Reeve at a does not answer.}
      - {alertname: ReeveAbsent, eval_time: 34m}
      - alertname: ReeveAbsent
        eval_time: 35m
        exp_alerts: &absent
          - exp_labels: {severity: critical}
            exp_annotations: {summary: No replica of Reeve answers.}

  - name: there is no target at all
    alert_rule_test:
      - {alertname: ReeveAbsent, eval_time: 5m, exp_alerts: *absent}

  - name: the leader runs, fails, and is lost
    interval: 1m
    input_series:
      - {series: 'reeve_controller_state{job="reeve", instance="a", controller="c", state="running"}', values: 1x9 0x50}
      - {series: 'reeve_controller_state{job="reeve", instance="a", controller="c", state="failing"}', values: 0x9 1x19 0x30}
      - {series: 'reeve_controller_state{job="reeve", instance="b", controller="c", state="standby"}', values: 1x60}
    alert_rule_test:
      - {alertname: ReeveControllerFailing, eval_time: 24m}
      - alertname: ReeveControllerFailing
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, controller: c}
            exp_annotations: {summary: c is failing.}
      - {alertname: ReeveControllerUnled, eval_time: 9m}
      - {alertname: ReeveControllerUnled, eval_time: 34m}
      - alertname: ReeveControllerUnled
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: critical, controller: c}
            exp_annotations: {summary: "No replica runs c, though one stands by."}

  - name: a leader shadows a controller, and then loses the Lease to nobody
    interval: 1m
    input_series:
      - {series: 'leader_election_master_status{job="reeve", instance="a"}', values: 1x9 0x10}
      - {series: 'leader_election_master_status{job="reeve", instance="b"}', values: 0x20}
      - {series: 'reeve_controller_state{job="reeve", instance="a", controller="c", state="shadowing"}', values: 1x9 0x10}
      - {series: 'reeve_controller_state{job="reeve", instance="b", controller="c", state="standby"}', values: 1x20}
    alert_rule_test:
      - {alertname: ReeveControllerUnled, eval_time: 9m}
      - {alertname: ReeveNoLeader, eval_time: 14m}
      - alertname: ReeveNoLeader
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, job: reeve}
            exp_annotations: {summary: No replica of Reeve holds the Lease.}

  - name: one controller never starts, and another stops
    interval: 1m
    input_series:
      - {series: 'reeve_controller_state{job="reeve", controller="unused", state="waiting"}', values: 1x60}
      - {series: 'reeve_controller_state{job="reeve", controller="unused", state="running"}', values: 0x60}
      - {series: 'reeve_controller_state{job="reeve", controller="used", state="waiting"}', values: 0x9 1x50}
      - {series: 'reeve_controller_state{job="reeve", controller="used", state="running"}', values: 1x9 0x50}
    alert_rule_test:
      - {alertname: ReeveControllerStopped, eval_time: 19m}
      - alertname: ReeveControllerStopped
        eval_time: 60m
        exp_alerts:
          - exp_labels: {severity: warning, controller: used}
            exp_annotations: {summary: "used ran within the last day, and now waits."}
      - {alertname: ReeveControllerWaiting, eval_time: 59m}
      - alertname: ReeveControllerWaiting
        eval_time: 60m
        exp_alerts:
          - exp_labels: {severity: info, controller: unused}
            exp_annotations: {summary: "unused is turned on, and has not started."}

  - name: certificates with 22 days left, with 20, and unreadable, until they are renewed
    interval: 1m
    input_series:
      - {series: 'reeve_credential_expiration_timestamp_seconds{job="reeve", instance="a", credential="client"}', values: 1900800x30}
      - {series: 'reeve_credential_expiration_timestamp_seconds{job="reeve", instance="b", credential="client"}', values: 1728000x19 31536000x10}
      - {series: 'reeve_credential_expiration_timestamp_seconds{job="reeve", instance="b", credential="serving"}', values: 0x19 31536000x10}
    alert_rule_test:
      - alertname: ReeveCredentialExpiring
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: reeve, instance: b, credential: client}
            exp_annotations: {summary: The client certificate of b has less than three weeks left.}
          - exp_labels: {severity: warning, job: reeve, instance: b, credential: serving}
            exp_annotations: {summary: The serving certificate of b has less than three weeks left.}
          - exp_labels: {severity: critical, job: reeve, instance: b, credential: serving}
            exp_annotations: {summary: The serving certificate of b has less than two days left.}
      - {alertname: ReeveCredentialExpiring, eval_time: 20m}

  - name: a policy in trouble, beside one that is well, across a change of leader
    interval: 1m
    input_series:
      - {series: 'reeve_node_repair_policy_condition{job="reeve", instance="a", policy="ill", condition="Attention"}', values: 1x7 stale}
      - {series: 'reeve_node_repair_policy_condition{job="reeve", instance="b", policy="ill", condition="Attention"}', values: _x8 1x20}
      - {series: 'reeve_node_repair_policy_condition{job="reeve", policy="ill", condition="Storm"}', values: 1x20}
      - {series: 'reeve_node_repair_policy_condition{job="reeve", policy="ill", condition="Ready"}', values: 0x20}
      - {series: 'reeve_node_repair_policy_condition{job="reeve", policy="well", condition="Attention"}', values: 0x20}
      - {series: 'reeve_node_repair_policy_condition{job="reeve", policy="well", condition="Storm"}', values: 0x20}
      - {series: 'reeve_node_repair_policy_condition{job="reeve", policy="well", condition="Ready"}', values: 1x20}
    alert_rule_test:
      - {alertname: ReeveRepairHeld, eval_time: 14m}
      - alertname: ReeveRepairHeld
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, policy: ill}
            exp_annotations: {summary: Node repair under policy ill needs a person.}
      - {alertname: ReeveRepairStorm, eval_time: 9m}
      - alertname: ReeveRepairStorm
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, policy: ill}
            exp_annotations: {summary: "Too many Nodes of policy ill are unhealthy, so none is being repaired."}
      - {alertname: ReeveRepairPolicyNotReady, eval_time: 14m}
      - alertname: ReeveRepairPolicyNotReady
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, policy: ill}
            exp_annotations: {summary: Policy ill cannot repair anything.}

  - name: a drain of 30 minutes, which is paused after 20
    interval: 1m
    input_series:
      - {series: 'reeve_node_repair_budget_override_timestamp_seconds{job="reeve", policy="p", repair="r", node="n3"}', values: 1800x19 stale}
    alert_rule_test:
      - {alertname: ReeveRepairWillOverrideBudget, eval_time: 15m}
      - alertname: ReeveRepairWillOverrideBudget
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: critical, policy: p, repair: r, node: n3}
            exp_annotations: {summary: "Within 15 minutes, repair r will end n3 in spite of a disruption budget."}
      - {alertname: ReeveRepairWillOverrideBudget, eval_time: 20m}

  - name: one disagreement lasts, and another is resolved
    interval: 1m
    input_series:
      - {series: 'reeve_shadow_disagreements{job="reeve", controller="lasting"}', values: 2x20}
      - {series: 'reeve_shadow_disagreements{job="reeve", controller="brief"}', values: 1x5 0x14}
    alert_rule_test:
      - alertname: ReeveShadowDisagrees
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: info, controller: lasting}
            exp_annotations: {summary: "In shadow mode, lasting wants a write that the incumbent has not made."}

  - name: a leader lacks what its standby has, and what stock has let go
    interval: 1m
    input_series:
      - {series: 'reeve_controller_unattended{job="reeve", instance="a", controller="c"}', values: 1x20}
      - {series: 'reeve_controller_unattended{job="reeve", instance="a", controller="elsewhere"}', values: 1x20}
      - {series: 'reeve_controller_state{job="reeve", instance="x", controller="elsewhere", state="running"}', values: 1x20}
      - {series: 'reeve_controller_state{job="reeve", instance="a", controller="c", state="disabled"}', values: 1x20}
      - {series: 'reeve_controller_state{job="reeve", instance="b", controller="c", state="disabled"}', values: 0x20}
      - {series: 'reeve_controller_state{job="reeve", instance="a", controller="off", state="disabled"}', values: 1x20}
      - {series: 'reeve_controller_state{job="reeve", instance="b", controller="off", state="disabled"}', values: 1x20}
    alert_rule_test:
      - {alertname: ReeveNobodyRuns, eval_time: 4m}
      - alertname: ReeveNobodyRuns
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, controller: c}
            exp_annotations: {summary: Neither Reeve nor kube-controller-manager runs c.}
      - {alertname: ReeveReplicasDiffer, eval_time: 14m}
      - alertname: ReeveReplicasDiffer
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: reeve, controller: c}
            exp_annotations: {summary: "c is turned on in some replicas, and off in others."}

  - name: two controllers wait, and one was named
    interval: 1m
    input_series:
      - {series: 'reeve_controller_state{job="reeve", instance="a", controller="named", state="waiting"}', values: 1x20}
      - {series: 'reeve_controller_state{job="reeve", instance="a", controller="default", state="waiting"}', values: 1x20}
      - {series: 'reeve_controller_named{job="reeve", instance="a", controller="named"}', values: 1x20}
    alert_rule_test:
      - {alertname: ReeveNamedControllerWaiting, eval_time: 9m}
      - alertname: ReeveNamedControllerWaiting
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, controller: named}
            exp_annotations: {summary: "--controllers names named, and it cannot start."}

  - name: in stock's place, Reeve stands by for 20 minutes, leads with a failing controller for 20, and goes
    interval: 1m
    input_series:
      - {series: 'up{job="kube-controller-manager", instance="stock"}', values: 1x19 0x40}
      - {series: 'up{job="kube-controller-manager", instance="a"}', values: 1x39 0x20}
      - {series: 'leader_election_master_status{job="kube-controller-manager", instance="stock"}', values: 1x19 stale}
      - {series: 'leader_election_master_status{job="kube-controller-manager", instance="a"}', values: 0x19 1x19 stale}
      - {series: 'reeve_controller_state{job="kube-controller-manager", instance="a", controller="c", state="standby"}', values: 1x19 0x19 stale}
      - {series: 'reeve_controller_state{job="kube-controller-manager", instance="a", controller="c", state="failing"}', values: 0x19 1x19 stale}
    alert_rule_test:
      - {alertname: ReeveAbsent, eval_time: 19m}
      - {alertname: ReeveNoLeader, eval_time: 19m}
      - {alertname: ReeveControllerUnled, eval_time: 19m}
      - {alertname: ReeveReplicaDown, eval_time: 39m}
      - alertname: ReeveControllerFailing
        eval_time: 39m
        exp_alerts:
          - exp_labels: {severity: warning, controller: c}
            exp_annotations: {summary: c is failing.}
      - {alertname: ReeveAbsent, eval_time: 45m, exp_alerts: *absent}
      - alertname: ReeveReplicaDown
        eval_time: 55m
        exp_alerts:
          - exp_labels: {severity: warning, job: kube-controller-manager, instance: a}
            exp_annotations: {summary: The replica of Reeve at a does not answer.}
