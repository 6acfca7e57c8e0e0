apiVersion: v1
kind: Service
metadata:
  name: guestbook
spec:
  type: LoadBalancer
  selector:
    app: guestbook
  ports:
    - port: 80
      targetPort: http
