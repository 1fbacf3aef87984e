<?xml version="1.0" encoding="UTF-8"?>
<template>
  <description>Name, price, currency, availability and SKU from a product page's structured data</description>

  <page name="product">
    <record name="products">
      <field name="name" meta="Product.name" required="true">
        <or xpath="//meta[@property='og:title'][//meta[contains(@property, 'price:amount')]]/@content"/>
      </field>
      <field name="price" type="price" meta="Product.offers.price">
        <or meta="Product.offers.lowPrice"/>
        <or meta="Product.offers.priceSpecification.price"/>
        <or meta="Product.offers.offers.price"/>
        <or meta="Product.hasVariant.offers.price"/>
        <or meta="product:price:amount"/>
        <or meta="og:price:amount"/>
      </field>
      <field name="currency" meta="Product.offers.priceCurrency">
        <or meta="Product.offers.priceSpecification.priceCurrency"/>
        <or meta="Product.offers.offers.priceCurrency"/>
        <or meta="Product.hasVariant.offers.priceCurrency"/>
        <or meta="product:price:currency"/>
        <or meta="og:price:currency"/>
      </field>
      <field name="availability" meta="Product.offers.availability">
        <or meta="Product.offers.offers.availability"/>
        <or meta="Product.hasVariant.offers.availability"/>
        <or meta="product:availability"/>
        <or meta="og:availability"/>
        <replace regex="^.*[/:]" with=""/>
        <replace regex="(?i)^in ?stock$" with="InStock"/>
        <replace regex="(?i)^(out ?of ?stock|oos)$" with="OutOfStock"/>
      </field>
      <field name="sku" meta="Product.sku">
        <or meta="Product.offers.sku"/>
        <or meta="Product.productGroupID"/>
        <or meta="product:retailer_item_id"/>
      </field>
    </record>
  </page>

  <example file="samples/product/kettle.html" url="https://shop.example/kettle">
    <expect field="name">南部鉄瓶 1.2L</expect>
    <expect field="price">12800</expect>
    <expect field="currency">JPY</expect>
    <expect field="availability">InStock</expect>
    <expect field="sku">K-120</expect>
  </example>
</template>
