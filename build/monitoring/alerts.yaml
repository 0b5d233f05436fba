# docs/monitoring.md says what to do about each. alerts_test.yaml tests them.
# In kube-controller-manager's place, Reeve is scraped as that job, whose other replicas may still be stock.
# Only a replica of Reeve has reeve_controller_state.
groups:
  - name: reeve
    rules:
      - alert: ReeveAbsent
        expr: absent(reeve_controller_state{job=~"reeve|kube-controller-manager"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No replica of Reeve answers."

      - alert: ReeveReplicaDown
        expr: |
          up{job="reeve"} == 0
          or up{job=~"reeve|kube-controller-manager"} == 0
          and on (job, instance) last_over_time(reeve_controller_state{job=~"reeve|kube-controller-manager"}[1d])
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The replica of Reeve at {{ $labels.instance }} does not answer."

      - alert: ReeveNoLeader
        expr: |
          max by (job) (leader_election_master_status{job=~"reeve|kube-controller-manager"}) == 0
          and on (job) reeve_controller_state{job=~"reeve|kube-controller-manager"}
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No replica of Reeve holds the Lease."

      # Reeve rightly stands by while stock leads.
      - alert: ReeveControllerUnled
        expr: |
          max by (controller) (
            reeve_controller_state{job=~"reeve|kube-controller-manager", state="standby"}
            unless on (job) (
              leader_election_master_status{job=~"reeve|kube-controller-manager"} == 1
              unless on (job, instance) reeve_controller_state{job=~"reeve|kube-controller-manager"}
            )
          ) == 1
          unless max by (controller) (reeve_controller_state{job=~"reeve|kube-controller-manager", state=~"running|shadowing|failing"}) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No replica runs {{ $labels.controller }}, though one stands by."

      - alert: ReeveNobodyRuns
        expr: |
          max by (controller) (reeve_controller_unattended{job=~"reeve|kube-controller-manager"}) == 1
          unless max by (controller) (reeve_controller_state{job=~"reeve|kube-controller-manager", state="running"}) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Neither Reeve nor kube-controller-manager runs {{ $labels.controller }}."

      - alert: ReeveReplicasDiffer
        expr: |
          max by (job, controller) (reeve_controller_state{job=~"reeve|kube-controller-manager", state="disabled"})
          != min by (job, controller) (reeve_controller_state{job=~"reeve|kube-controller-manager", state="disabled"})
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.controller }} is turned on in some replicas, and off in others."

      - alert: ReeveNamedControllerWaiting
        expr: |
          max by (controller) (
            reeve_controller_state{job=~"reeve|kube-controller-manager", state="waiting"} == 1
            and on (instance, controller) reeve_controller_named{job=~"reeve|kube-controller-manager"}
          )
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "--controllers names {{ $labels.controller }}, and it cannot start."

      - alert: ReeveControllerFailing
        expr: max by (controller) (reeve_controller_state{job=~"reeve|kube-controller-manager", state="failing"}) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.controller }} is failing."

      - alert: ReeveControllerStopped
        expr: |
          min by (controller) (reeve_controller_state{job=~"reeve|kube-controller-manager", state="waiting"}) == 1
          and max by (controller) (max_over_time(reeve_controller_state{job=~"reeve|kube-controller-manager", state="running"}[1d])) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.controller }} ran within the last day, and now waits."

      - alert: ReeveControllerWaiting
        expr: max by (controller) (reeve_controller_state{job=~"reeve|kube-controller-manager", state=~"waiting|syncing"}) == 1
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.controller }} is turned on, and has not started."

      - alert: ReeveCredentialExpiring
        expr: reeve_credential_expiration_timestamp_seconds{job=~"reeve|kube-controller-manager"} - time() < 21 * 86400
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.credential }} certificate of {{ $labels.instance }} has less than three weeks left."

      - alert: ReeveCredentialExpiring
        expr: reeve_credential_expiration_timestamp_seconds{job=~"reeve|kube-controller-manager"} - time() < 2 * 86400
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "The {{ $labels.credential }} certificate of {{ $labels.instance }} has less than two days left."

      - alert: ReeveRepairHeld
        expr: max by (policy) (reeve_node_repair_policy_condition{job=~"reeve|kube-controller-manager", condition="Attention"}) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Node repair under policy {{ $labels.policy }} needs a person."

      - alert: ReeveRepairStorm
        expr: max by (policy) (reeve_node_repair_policy_condition{job=~"reeve|kube-controller-manager", condition="Storm"}) == 1
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "Too many Nodes of policy {{ $labels.policy }} are unhealthy, so none is being repaired."

      - alert: ReeveRepairPolicyNotReady
        expr: max by (policy) (reeve_node_repair_policy_condition{job=~"reeve|kube-controller-manager", condition="Ready"}) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Policy {{ $labels.policy }} cannot repair anything."

      - alert: ReeveRepairWillOverrideBudget
        expr: max by (policy, repair, node) (reeve_node_repair_budget_override_timestamp_seconds{job=~"reeve|kube-controller-manager"}) - time() < 15 * 60
        labels: {severity: critical}
        annotations:
          summary: "Within 15 minutes, repair {{ $labels.repair }} will end {{ $labels.node }} in spite of a disruption budget."

      - alert: ReeveShadowDisagrees
        expr: max by (controller) (reeve_shadow_disagreements{job=~"reeve|kube-controller-manager"}) > 0
        for: 15m
        labels: {severity: info}
        annotations:
          summary: "In shadow mode, {{ $labels.controller }} wants a write that the incumbent has not made."
