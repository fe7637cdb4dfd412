cp /opt/busybox .
for name in pulled base; do
	echo "the image $name" >name
	tar -c busybox name | docker import - hub:5000/library/$name
	docker push --quiet hub:5000/library/$name
done

docker network create later
for network in bridge later; do
	echo "MTU of $network: $(docker run --rm --network $network hub:5000/library/base /busybox cat /sys/class/net/eth0/mtu)"
done
