type Demo::Circle = Optional[Demo::Circle]
