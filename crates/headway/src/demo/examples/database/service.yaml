apiVersion: v1
kind: Service
metadata:
  name: database
  annotations:
    # An earlier wave: the StatefulSet's Pods take their host names from this Service.
    argocd.argoproj.io/sync-wave: "-1"
spec:
  clusterIP: None
  selector:
    app: database
  ports:
    - port: 6379
