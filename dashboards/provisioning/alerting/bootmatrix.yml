---
# docs/guides/monitoring.md lists the rules. A query names its own span of time, since two queries of one
# rule can be handed the same $timeFilter. Grafana's own link to a panel selects nothing, so `link` does.
apiVersion: 1
groups:
  - orgId: 1
    name: bootmatrix
    folder: bootmatrix
    interval: 10m
    rules:
      - uid: bootmatrix-regression
        title: Regression
        annotations:
          summary: >-
            {{ .Labels.workload }} {{ .Labels.metric }} got worse on {{ .Labels.host }} under
            {{ .Labels.config }}: a step in its {{ .Labels.kind }}. Trends has the night and the cause.
          __dashboardUid__: bootmatrix-trends
          __panelId__: "100"
          link: "{{ externalURL }}d/bootmatrix-trends?var-experiment={{ urlquery .Labels.experiment }}\
            &var-host={{ urlquery .Labels.host }}&var-workload={{ urlquery .Labels.workload }}\
            &var-metric={{ urlquery .Labels.metric }}"
        dashboardUid: bootmatrix-trends
        panelId: 100
        condition: ringing
        for: 0s
        noDataState: OK
        execErrState: Error
        data:
          # A step is dated by its first night, and can be found as late as 20 nights after that.
          - refId: steps
            datasourceUid: bootmatrix
            relativeTimeRange: {from: 1987200, to: 0}
            model:
              rawQuery: true
              resultFormat: time_series
              query: >-
                SELECT "ratio" FROM "change" WHERE time > now() - 23d
                GROUP BY "experiment", "host", "config", "workload", "metric", "kind"
          - refId: ratio
            datasourceUid: __expr__
            model: {type: reduce, reducer: last, expression: steps}
          - refId: ringing
            datasourceUid: __expr__
            model: {type: math, expression: $ratio < 1}

      - uid: bootmatrix-failed-boots
        title: Failed boots
        annotations:
          summary: >-
            Boots of {{ .Labels.host }} failed or were rejected in its last sweep of
            {{ .Labels.experiment }}. Fleet has the causes.
          __dashboardUid__: bootmatrix-fleet
          __panelId__: "100"
          link: "{{ externalURL }}d/bootmatrix-fleet?var-experiment={{ urlquery .Labels.experiment }}\
            &var-host={{ urlquery .Labels.host }}"
        dashboardUid: bootmatrix-fleet
        panelId: 100
        condition: ringing
        for: 0s
        noDataState: OK
        execErrState: Error
        data:
          - refId: sweeps
            datasourceUid: bootmatrix
            relativeTimeRange: {from: 129600, to: 0}
            model:
              rawQuery: true
              resultFormat: time_series
              query: >-
                SELECT "failed" + "rejected" FROM "host" WHERE time > now() - 36h
                GROUP BY "experiment", "host"
          - refId: boots
            datasourceUid: __expr__
            model: {type: reduce, reducer: last, expression: sweeps}
          - refId: ringing
            datasourceUid: __expr__
            model: {type: math, expression: $boots > 0}

      - uid: bootmatrix-failed-workloads
        title: Failed workloads
        annotations:
          summary: >-
            A workload on {{ .Labels.host }} crashed or did no work in its last sweep of
            {{ .Labels.experiment }}. Fleet has the causes.
          __dashboardUid__: bootmatrix-fleet
          __panelId__: "100"
          link: "{{ externalURL }}d/bootmatrix-fleet?var-experiment={{ urlquery .Labels.experiment }}\
            &var-host={{ urlquery .Labels.host }}"
        dashboardUid: bootmatrix-fleet
        panelId: 100
        condition: ringing
        for: 0s
        noDataState: OK
        execErrState: Error
        data:
          - refId: sweeps
            datasourceUid: bootmatrix
            relativeTimeRange: {from: 129600, to: 0}
            model:
              rawQuery: true
              resultFormat: time_series
              query: >-
                SELECT "failed_workloads" FROM "host" WHERE time > now() - 36h
                GROUP BY "experiment", "host"
          - refId: workloads
            datasourceUid: __expr__
            model: {type: reduce, reducer: last, expression: sweeps}
          - refId: ringing
            datasourceUid: __expr__
            model: {type: math, expression: $workloads > 0}

      - uid: bootmatrix-silent-host
        title: No result for two nights
        annotations:
          summary: "{{ .Labels.host }} has had no ok boot in {{ .Labels.experiment }} for two nights."
          __dashboardUid__: bootmatrix-fleet
          __panelId__: "100"
          link: "{{ externalURL }}d/bootmatrix-fleet?var-experiment={{ urlquery .Labels.experiment }}\
            &var-host={{ urlquery .Labels.host }}"
        dashboardUid: bootmatrix-fleet
        panelId: 100
        condition: ringing
        for: 0s
        noDataState: OK
        execErrState: Error
        data:
          # fill(0) gives a value to a host of the last 14 days even if nothing at all was pushed since.
          - refId: hours
            datasourceUid: bootmatrix
            relativeTimeRange: {from: 1209600, to: 0}
            model:
              rawQuery: true
              resultFormat: time_series
              query: >-
                SELECT moving_average(sum("ok"), 60) FROM "host"
                WHERE "experiment" =~ /nightly/ AND time > now() - 14d
                GROUP BY time(1h), "experiment", "host" fill(0)
          # A host that joined last night cannot have missed two.
          - refId: earlier
            datasourceUid: bootmatrix
            relativeTimeRange: {from: 1209600, to: 129600}
            model:
              rawQuery: true
              resultFormat: time_series
              query: >-
                SELECT count("ok") FROM "host"
                WHERE "experiment" =~ /nightly/ AND time > now() - 14d AND time < now() - 36h
                GROUP BY "experiment", "host"
          - refId: recent
            datasourceUid: __expr__
            model: {type: reduce, reducer: last, expression: hours}
          - refId: known
            datasourceUid: __expr__
            model: {type: reduce, reducer: last, expression: earlier}
          - refId: ringing
            datasourceUid: __expr__
            model: {type: math, expression: $recent == 0 && $known > 0}
